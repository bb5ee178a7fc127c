"""The names in a command that belong to one piece of work: a branch, or the version that is being released."""

import re
from itertools import pairwise

from factory.transcript.commands import CommandPart, parts_of

_LASTING = re.compile(
    r"(?:(?:origin|upstream|refs/heads)/)?(?:main|master|trunk|dev|develop|staging|production|release|gh-pages|[A-Z_]*HEAD)"
    r"(?:[~^]\d*)*|origin|upstream|-|\.|@.*|.*[$*<].*"
)
_VERSION = re.compile(r"v?\d+(?:\.\d+)+[\w.+-]*")
_RELEASING = {"release", "publish", "unpublish", "version", "tag", "deprecate", "bump"}
_TAKES_A_VALUE = ("-m", "--message", "-X", "-s", "--strategy", "-o", "--depth", "--deepen", "-j", "--jobs")


def passing_names(command: str) -> list[str]:
    """A version that a tool is pinned to, as in `nvm use 20.11`, lasts and is not one of them."""
    return [name for part in parts_of(command) for name in _names(part) if name and not _LASTING.fullmatch(name)]


def _names(part: CommandPart) -> list[str]:
    if not part.git:
        return list(filter(_VERSION.fullmatch, part.words)) if _RELEASING & set(part.words[:3]) else []
    words = part.git[: part.git.index("--")] if "--" in part.git else part.git
    operands = [word for before, word in pairwise(words) if not word.startswith("-") and before not in _TAKES_A_VALUE]
    if part.runs_git("push", "pull", "fetch"):
        return [name for refspec in operands[1:] for name in refspec.split(":")]
    return operands if part.runs_git("branch", "tag", "checkout", "switch", "merge", "rebase") else []
