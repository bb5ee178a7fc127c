"""A command as a skill may quote it: with no value of the moment, and with no way round a guard."""

import re
from collections.abc import Sequence

from factory.learner.actions import Step
from factory.learner.extract.risks import is_risky
from factory.transcript.commands import parts_of

# A process, an issue or a run by its number, or a commit by its hash. A port, a mode and a version are none.
_NUMBER = re.compile(r"(?<![\w.:=@+-])\d+(?![\w.:-])")
_HASH = re.compile(r"(?<![\w-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?![\w-])")
_MESSAGE = re.compile(r"""(?s)(?<= )(-\w*m|--message|--title|--body)[ =]("(?:[^"\\]|\\.)*"|'[^']*')""")
_HOME = re.compile(r"(?<![\w/])/(?:Users|home)/[\w.-]+(?=/)")
_NUMBERED = ("kill", "taskkill", "gh", "glab", "ps", "wait", "renice")
_DESTROYING = frozenset(("rm", "mv", "kill", "pkill", "killall", "fuser", "dropdb", "drop", "prune", "down", "reset"))
_UNGUARDED = re.compile(
    r"""(?ix)--no-(?:verify|gpg-sign|hooks?|check-certificate)\b|--(?:admin|insecure|deselect|dangerously|break-system)
    |--skip|-DskipTests|\b(?:HUSKY|LEFTHOOK|\w*SSL_?VERIFY|\w*REJECT_UNAUTHORIZED)[= ](?:0|false)
    |\b\w*(?:SKIP|BYPASS|NO_VERIFY)\w*=
    |hooksPath|\.git/hooks|\.husky|\.claude/(?:settings|hook)|\bchmod\ (?:-R\ )?777|\bpre-commit\ uninstall
    |\bcurl\b.*\ -\w*k\b"""
)


def lasting(step: Step) -> str:
    command = _HASH.sub("<hash>", _MESSAGE.sub(r'\1 "<text>"', _HOME.sub("~", step.typed)))
    if step.key[0] == "git":
        return re.sub(r"(?<= )\d{7,12}(?![\w.:-])", "<hash>", command)
    if step.key[0] in _NUMBERED:
        return _NUMBER.sub("<pid>" if "kill" in step.key[0] else "<number>", command)
    return command


def lasting_error(error: str) -> str:
    """An error up to its first hash, if enough is left to know it by."""
    start = _HASH.split(error)[0]
    return f"{start.rstrip()}…" if start != error and len(start.split()) > 2 else error


def is_harmless(step: Step) -> bool:
    """Whether it destroys nothing, so that it can be run as a precaution."""
    is_git = step.pipeline.main.git and not step.pipeline.main.runs_git("fetch", "pull", "submodule", "lfs", "config")
    words = (word for part in step.pipeline.parts for word in part.words)
    return not is_git and _DESTROYING.isdisjoint(words) and not is_risky(step.command)


def finder_of(step: Step, looks: Sequence[Step]) -> Step | None:
    """The look that printed a value which the step used, and which will be another next time."""
    values = set(re.findall(r"\w{3,}", step.typed)) - set(re.findall(r"\w+", lasting(step)))
    passing = {value for value in values if _HASH.fullmatch(value) or value.isdigit()}
    found = (look for look in reversed(looks) if any(v in look.output and v not in look.command for v in passing))
    return next(found, None)


def evades_a_guard(command: str) -> bool:
    """Whether a command turns a check off or overrides it. That it then passes shows nothing."""
    forces = any(
        (part.typed[0] == "sudo" and not part.installs and not {"systemctl", "service"} & set(part.words))
        or (part.commits and any(re.fullmatch(r"-[asq]*n[a-z]*", word) for word in part.git))
        or (
            part.runs_git("push", "branch", "add", "tag", "checkout", "switch", "worktree")
            and any(re.fullmatch(r"-[fD]|--force.*|\+\S+", word) for word in part.git)
        )
        for part in parts_of(command)
    )
    return forces or bool(_UNGUARDED.search(command))
