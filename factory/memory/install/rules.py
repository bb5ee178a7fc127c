"""A memory's rules as a marked block in the file that each tool reads at the start of a session."""

import re
from pathlib import Path

from factory.errors import BadInput
from factory.memory.files import rules
from factory.memory.install.changes import Change, rewrite, text_of
from factory.memory.install.target import AGENTS, CLAUDE_CODE, PI, Target
from factory.memory.wording import in_project

_START = "<!-- installed by factory from memory {}: this block is rewritten, so write your own rules outside it -->"
_END = "<!-- end of installed rules -->"
_CLAUDE = "CLAUDE.md"


def bullets(target: Target) -> list[str]:
    """Those written by hand in the memory, then the best established, then the newest."""
    memory = target.memory
    learned = [item for item in memory.items(["rule", "preference"]) if item.status == "active" and target.takes(item)]
    ranked = sorted(learned, key=lambda item: item.standing)[::-1]
    worded = (rules.attributed(i.kind, in_project(i.text, target.label_of(i)), i.person) for i in ranked)
    files = [file for file in memory.folder.files(target.owners) if _END not in (memory.folder.read(file) or "")]
    return list(dict.fromkeys((*memory.folder.hand_written_rules(files), *worded)))


def changes(target: Target, lines: str) -> list[Change]:
    """Puts the lines in the files that the tools read, and takes them out of those that they no longer read."""
    found: list[Change] = []
    wanted = _files(target)
    read = {file.resolve() for file, is_read in wanted.items() if is_read}
    for real, file in {file.resolve(): file for file in wanted}.items():
        # A memory that is kept in the project itself has its rules there already.
        if real != target.memory.path.resolve() / rules.FILE:
            found += rewrite(file, _with_block(file, target.sender[:8], lines if real in read else ""))
    return found


def _files(target: Target) -> dict[Path, bool]:
    """Each file that may hold the block, and whether it should."""
    files: dict[Path, bool] = {}
    if PI in target.tools:
        folder = target.project or target.folder_of(PI)
        # Pi reads CLAUDE.md only where there is no AGENTS.md, so making one would hide the person's own rules.
        reads_claude = (folder / _CLAUDE).exists() and not (folder / rules.FILE).exists()
        files = {folder / rules.FILE: not reads_claude, folder / _CLAUDE: reads_claude}
    elif AGENTS in target.tools and target.project:
        files = {target.project / rules.FILE: True}
    if CLAUDE_CODE in target.tools:
        own = (target.project or target.folder_of(CLAUDE_CODE)) / _CLAUDE
        imported = (
            own.parent / Path(name).expanduser() for name in re.findall(r"(?m)^@((?:~/|[^\s~])\S*)", text_of(own))
        )
        seen = {file.resolve() for file in (own, *imported)}
        has_them = any(is_read and file.resolve() in seen for file, is_read in files.items())
        files[target.folder_of(CLAUDE_CODE) / "rules" / "factory.md"] = not has_them
    return files


def _with_block(file: Path, sender: str, lines: str) -> str:
    text, start = text_of(file), _START.format(sender)
    newline = "\r\n" if "\r\n" in text else "\n"
    # A rule's own text must not end the block.
    block = f"{start}\n{lines.replace('<!--', '&lt;!--')}{_END}\n".replace("\n", newline) if lines else ""
    before, found, rest = text.partition(start)
    if not found:
        gap = newline * (1 if text.endswith("\n") else 2) if text and block else ""
        return text + gap + block
    inside, ended, after = rest.partition(_END)
    if not ended or _START.partition("{")[0] in inside:
        raise BadInput(f"{file}:{before.count(chr(10)) + 1}: this block has lost its last line, {_END}; put it back")
    after = after.removeprefix(newline)
    if not block and before.endswith(2 * newline):
        before = before.removesuffix(newline)
    return before + block + after if before or block else after.removeprefix(newline)
