"""A clone and its origin through libgit2, with the records that git itself would leave."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import pygit2

from factory.world.files import Snapshot, overwrite
from factory.world.git.repos import MAIN, TRACKING, signature_of, write_pack
from factory.world.shell.shortcuts import AgentClone

# No name that git would quote, and none that changes how it treats other files.
_PLAIN_NAME = re.compile(r"\.gitignore|(?!\.git|\.\.?$)[\w.+@-]+", re.ASCII | re.IGNORECASE)
# libgit2 and git read other patterns differently, negations above all.
_PLAIN_IGNORE_RULES = re.compile(rb"(?:(?:#[^\n]*|(?:[\w./-]|\*(?!\*))*)(?:\n|\Z))*")
_PLAIN_MESSAGE = re.compile(rb"[!-~](?:[ -~]*[!-~])?\n")


class Unusual(Exception):
    """The answer takes judgement, or wording that differs between versions of git. Nothing has been changed."""


@dataclass
class Clone(AgentClone):
    # Versions of the working files: the one that the index holds whole, and the last that was found plain.
    added_version: int = -1
    _plain_version: int = -1
    # The index's file, and the paths that it lists.
    _listing: tuple[bytes, tuple[str, ...]] | None = None

    @property
    def repository(self) -> pygit2.Repository:
        return self.reader.repository

    @property
    def head(self) -> pygit2.Commit:
        return self.repository.references[MAIN].peel(pygit2.Commit)

    @property
    def tracking(self) -> pygit2.Commit:
        return self.repository.references[TRACKING].peel(pygit2.Commit)

    def signature(self) -> pygit2.Signature:
        return signature_of(self.agent, self.clock.now)

    def check_on_branch(self) -> None:
        """Leaves a clone that is in the middle of a rebase to git."""
        if self.repository.references["HEAD"].target != MAIN:
            raise Unusual

    def commit_named(self, short_id: str) -> pygit2.Commit:
        try:
            found = self.repository.get(short_id)
        except (ValueError, pygit2.GitError):
            raise Unusual from None
        if not isinstance(found, pygit2.Commit):
            raise Unusual
        return found

    def index(self) -> pygit2.Index:
        index: pygit2.Index = self.repository.index
        index.read(False)  # only if git has written it since
        return index

    def tracked(self) -> tuple[str, ...]:
        """The paths in the index. Listing them costs a hundred times as much as reading its file."""
        try:
            stored = (self.reader.files.folder / ".git/index").read_bytes()
        except FileNotFoundError:
            raise Unusual from None
        if self._listing is None or self._listing[0] != stored:
            index = self.index()
            if index.conflicts:
                raise Unusual
            paths = tuple(entry.path for entry in index)
            for path in paths:
                check_path(path)
            self._listing = stored, paths
        return self._listing[1]

    def plain_files(self) -> Snapshot:
        """The working files, unless one of them calls for git's own judgement."""
        files = self.reader.files.snapshot()
        if files is None:
            raise Unusual
        if self._plain_version != self.reader.files.version:
            for path, file in files.items():
                check_path(path)
                if path.endswith(".gitignore") and not _PLAIN_IGNORE_RULES.fullmatch(file.content or b""):
                    raise Unusual
            self._plain_version = self.reader.files.version
        return files

    def move_head(self, old: pygit2.Commit, new: pygit2.Commit, why: str) -> None:
        self._log_move("HEAD", old, new, why)
        if new.id != old.id:
            self.move(MAIN, old, new, why)

    def move(self, ref: str, old: pygit2.Commit, new: pygit2.Commit, why: str) -> None:
        self.record(ref, f"{new.id}\n")
        self._log_move(ref, old, new, why)

    def record(self, name: str, text: str) -> None:
        overwrite(f"{self.reader.files.folder}/.git/{name}", text.encode())

    def _log_move(self, ref: str, old: pygit2.Commit, new: pygit2.Commit, why: str) -> None:
        # libgit2 would date the entry by the wall clock.
        who = self.signature()
        with open(f"{self.reader.files.folder}/.git/logs/{ref}", "a") as reflog:
            reflog.write(f"{old.id} {new.id} {who.name} <{who.email}> {who.time} +0000\t{why}\n")


@lru_cache(maxsize=4096)
def check_path(path: str) -> None:
    if not all(map(_PLAIN_NAME.fullmatch, path.split("/"))):
        raise Unusual


def subject_of(message: bytes) -> str:
    if not _PLAIN_MESSAGE.fullmatch(message):
        raise Unusual
    return message.decode().rstrip()


def line_back(newest: pygit2.Commit) -> Iterator[pygit2.Commit]:
    """A commit and its ancestors, for as long as there is no merge among them."""
    yield newest
    while parents := newest.parents:
        if len(parents) > 1:
            raise Unusual
        yield (newest := parents[0])


def commits_between(old: pygit2.Commit, new: pygit2.Commit) -> list[pygit2.Commit]:
    """The commits after `old`, newest first. `new` must be a straight continuation of it."""
    commits: list[pygit2.Commit] = []
    for commit in line_back(new):
        if commit.id == old.id:
            return commits
        commits.append(commit)
    raise Unusual


def send(commits: list[pygit2.Commit], source: pygit2.Repository, target: pygit2.Repository) -> None:
    """Gives the target, as one pack, what the commits add to their parents."""
    lacking: dict[pygit2.Oid, None] = {}

    def visit(tree: pygit2.Tree, known: pygit2.Object | None) -> None:
        lacking[tree.id] = None
        before = {entry.name: entry for entry in known} if isinstance(known, pygit2.Tree) else {}
        for entry in tree:
            old = before.get(entry.name)
            if old is not None and old.id == entry.id:
                continue
            # Origin checks what git is pushed, and an odd name is what it might refuse.
            check_path(entry.name or "")
            if isinstance(entry, pygit2.Tree):
                visit(entry, old)
            elif isinstance(entry, pygit2.Blob):
                lacking[entry.id] = None

    for commit in commits:
        lacking[commit.id] = None
        visit(commit.tree, commit.parents[0].tree)
    write_pack(source, lacking, target)
