"""The bare origin and its clones. Nothing of the user's git configuration reaches them."""

import os
import shutil
import weakref
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import pygit2
from pygit2.enums import ConfigLevel, FileMode, Option, RepositoryOpenFlag

from factory.errors import BadInput, HostFailure
from factory.transcript.mail import address_of
from factory.world.clock import date_at
from factory.world.files import overwrite
from factory.world.git.program import BRANCH, git_program

if TYPE_CHECKING:
    from git import Git

MAIN = f"refs/heads/{BRANCH}"
TRACKING = f"refs/remotes/origin/{BRANCH}"
# `git pull` writes the remote's address into messages, so it must not depend on where the run lives.
ORIGIN_FROM_CLONE = "../../../origin.git"

# A push does not carry the pusher's configuration to origin's side.
_ORIGIN_CONFIG = """[receive]
\tdenyDeletes = {keeps_branches}
\tdenyDeleteCurrent = refuse
\tfsckObjects = true
\tunpackLimit = 1
\tautogc = false
[core]
\tfsync = none
"""


def signature_of(author: str, seconds: float) -> pygit2.Signature:
    return pygit2.Signature(author, address_of(author), int(date_at(seconds).timestamp()), 0)


def open_repository(path: Path) -> pygit2.Repository:
    # libgit2 reads ~/.gitconfig whatever the environment says.
    for level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
        pygit2.settings.search_path[level] = ""
    # The check guards against another user's hooks and filters, and libgit2 runs none.
    pygit2.option(Option.SET_OWNER_VALIDATION, False)
    return pygit2.Repository(str(path), flags=RepositoryOpenFlag.NO_SEARCH)


class Origin:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.repository = open_repository(path)
        # A repository refers to itself, so its packs would stay open until a full collection of garbage.
        weakref.finalize(self, self.repository.free)

    @classmethod
    def create(cls, path: Path, files: Path, author: str, *, keeps_branches: bool = False) -> "Origin":
        """Main can never be deleted. With `keeps_branches`, nor can any other branch."""
        _init_bare(path)
        with (path / "config").open("a") as config:
            config.write(_ORIGIN_CONFIG.format(keeps_branches=str(keeps_branches).lower()))
        origin = cls(path)
        origin.commit_files(files, author, "Start the project", seconds=0)
        # Every clone copies these, and one pack is a fraction of the files and the disk.
        origin.repository.pack()
        for loose in path.glob("objects/??"):
            shutil.rmtree(loose)
        return cls(path)

    @classmethod
    def stored(cls, path: Path, commits: Iterable[str]) -> "Origin":
        """A stored run's origin, once it is known to hold its history and all files of these commits."""
        try:
            origin = cls(path)
            origin.commit_count()
            waiting, seen = [origin.commit(commit).tree_id for commit in (origin.head, *commits)], set()
            while waiting:
                if (name := waiting.pop()) not in seen:
                    seen.add(name)
                    if isinstance(tree := origin.repository[name], pygit2.Tree):
                        waiting += [entry.id for entry in tree if entry.filemode != FileMode.COMMIT]
        except (pygit2.GitError, KeyError, ValueError, OSError) as error:
            cause = f"an object is missing: {error.args[0]}" if isinstance(error, KeyError) else error
            raise BadInput(f"{path}: the repository is damaged: {cause}") from None
        return origin

    @classmethod
    def copy_of(cls, source: Path, path: Path) -> "Origin":
        """Another repository's current branch, as main. The source is only read."""
        _init_bare(path)
        try:
            with _git_in(path) as git:
                git.fetch(source.resolve(), f"HEAD:{MAIN}", update_shallow=True, no_tags=True)
        except HostFailure as error:
            raise BadInput(f"{source}: not a git repository with a commit on its current branch\n{error}") from None
        return cls(path)

    def commit(self, name: str) -> pygit2.Commit:
        return self.repository[name].peel(pygit2.Commit)

    @property
    def head(self) -> str:
        return str(self.repository.references[MAIN].target)

    def move_head(self, commit: pygit2.Oid) -> None:
        overwrite(self.path / MAIN, f"{commit}\n".encode())

    def resolve(self, commit: str) -> str | None:
        """The full id of a commit that origin has, from a full or abbreviated one."""
        try:
            found = self.repository.get(commit)
        except (ValueError, pygit2.GitError):
            return None
        return str(found.id) if isinstance(found, pygit2.Commit) else None

    def contains(self, commit: str, tip: str | None = None) -> bool:
        tip = tip or self.head
        return commit == tip or (commit in self.repository and self.repository.descendant_of(tip, commit))

    def commit_count(self) -> int:
        return sum(1 for _ in self.repository.walk(self.head))

    def clone(self, target: Path) -> None:
        # A hard link would let an agent write through its clone into origin.
        with _git_in(target.parent) as git:
            git.clone("--no-hardlinks", "--template=", self.path, target.name)
        pygit2.Config(str(target / ".git/config"))["remote.origin.url"] = ORIGIN_FROM_CLONE

    def commit_files(
        self, folder: Path | None, author: str, message: str, seconds: float, removed: Sequence[str] = ()
    ) -> None:
        """Commits a folder's files over the branch, as an outsider would push them, if that changes anything."""
        index = pygit2.Index()
        parents = [] if self.repository.head_is_unborn else [self.head]
        for parent in parents:
            index.read_tree(self.repository[parent].peel(pygit2.Tree))
        for gone in (name for name in removed if name in index):
            index.remove(gone)
        for path, name in sorted((path, path.relative_to(folder)) for path in folder.rglob("*")) if folder else ():
            if path.is_symlink():
                content, mode = os.fsencode(path.readlink()), FileMode.LINK
            elif path.is_file() and not {".git", "__pycache__"} & set(name.parts):
                content = path.read_bytes()
                mode = FileMode.BLOB_EXECUTABLE if path.stat().st_mode & 0o100 else FileMode.BLOB
            else:
                continue
            index.add(pygit2.IndexEntry(name.as_posix(), self.repository.create_blob(content), mode))
        who = signature_of(author, seconds)
        tree = index.write_tree(self.repository)
        if not parents or tree != self.commit(self.head).tree_id:
            self.repository.create_commit(MAIN, who, who, message + "\n", tree, [*parents])

    def append(self, lines: Sequence[tuple[str, str]], author: str, message: str, seconds: float) -> None:
        """Commits each line at the end of its file, as an outsider would push it."""
        index = pygit2.Index()
        index.read_tree(self.commit(self.head).tree)
        for name, line in lines:
            before = self.repository[index[name].id].read_raw() if name in index else b""
            content = before + b"\n" * (before[-1:] not in (b"", b"\n")) + line.encode()
            index.add(pygit2.IndexEntry(name, self.repository.create_blob(content), FileMode.BLOB))
        who = signature_of(author, seconds)
        self.repository.create_commit(MAIN, who, who, message + "\n", index.write_tree(self.repository), [self.head])

    def export(self, commit: str, target: Path) -> None:
        """Writes a commit's files, with no filter, hook or attribute having a say."""
        write_tree(self.repository[commit].peel(pygit2.Tree), target)


def write_tree(tree: pygit2.Tree, folder: Path) -> None:
    folder.mkdir()
    for entry in tree:
        name = entry.name or "."
        path = folder / name
        if name.lower() in (".", "..", ".git") or "/" in name or os.path.lexists(path):
            continue
        if isinstance(entry, pygit2.Tree):
            write_tree(entry, path)
        elif isinstance(entry, pygit2.Blob) and entry.filemode == FileMode.LINK:
            path.symlink_to(os.fsdecode(entry.data))
        elif isinstance(entry, pygit2.Blob):
            path.write_bytes(entry.data)
            if entry.filemode == FileMode.BLOB_EXECUTABLE:
                path.chmod(0o755)


def _git_in(folder: Path) -> "AbstractContextManager[Git]":
    git_program()  # for a clear error, where GitPython would refuse to be imported
    from factory.world.git.trusted import git_in  # slow, and not needed to read a stored run

    return git_in(folder)


def _init_bare(path: Path) -> None:
    with _git_in(path.parent) as git:
        git.init("--bare", "--template=", path.name)


def write_pack(source: pygit2.Repository, objects: Iterable[pygit2.Oid], target: pygit2.Repository) -> None:
    pack = pygit2.PackBuilder(source)
    for name in objects:
        pack.add(name)
    pack.write(f"{target.path}objects/pack")
