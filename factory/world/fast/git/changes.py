"""The git commands that change a clone or origin. Each returns what git would print."""

from contextlib import suppress
from pathlib import PurePosixPath

import pygit2
from pygit2.enums import FileMode, FileStatus

from factory.world.fast.git import diffstat
from factory.world.fast.git.clone import Clone, Unusual, commits_between, send, subject_of
from factory.world.files import FOLDER, Changes, File, Snapshot
from factory.world.git.program import BRANCH
from factory.world.git.repos import MAIN, ORIGIN_FROM_CLONE, TRACKING
from factory.world.shell.command import Outcome

_SOURCE = ORIGIN_FROM_CLONE.removesuffix(".git")


def add_all(clone: Clone) -> str:
    clone.plain_files()
    index, changes = clone.index(), clone.repository.status(untracked_files="all")
    if not {FileStatus.WT_NEW, FileStatus.WT_MODIFIED} >= set(changes.values()):
        raise Unusual
    for path in changes:
        index.add(path)
    index.write()
    clone.added_version = clone.reader.files.version
    return ""


def commit_added(clone: Clone, message: str) -> str:
    if clone.added_version != clone.reader.files.version:
        raise Unusual
    subject = subject_of(f"{message}\n".encode(errors="replace"))
    parent, who = clone.head, clone.signature()
    tree = clone.index().write_tree()
    changed = diffstat.changed_files(parent.tree, clone.repository[tree].peel(pygit2.Tree))
    made = clone.commit_named(str(clone.repository.create_commit(None, who, who, f"{subject}\n", tree, [parent.id])))
    clone.record("COMMIT_EDITMSG", f"{subject}\n")
    clone.move_head(parent, made, f"commit: {' '.join(subject.split())}")
    clone.reader.note_clean()
    return f"[{BRANCH} {made.short_id}] {subject}\n{diffstat.totals(changed)}"


def push(clone: Clone) -> str:
    old, new = clone.tracking, clone.head
    if clone.origin.head != str(old.id) or clone.relay.is_guarded:
        raise Unusual
    if not (commits := commits_between(old, new)):
        return "Everything up-to-date\n"
    send(commits, clone.repository, clone.origin.repository)
    clone.origin.move_head(new.id)
    clone.move(TRACKING, old, new, "update by push")
    return f"To {ORIGIN_FROM_CLONE}\n   {old.short_id}..{new.short_id}  {BRANCH} -> {BRANCH}\n"


def fetch(clone: Clone, quiet_flag: str) -> str:
    said = _fetch(clone, f"fetch{quiet_flag}")
    return "" if quiet_flag else said


def pull(clone: Clone, option: str) -> Outcome:
    as_typed = f"pull{option}"
    clone.plain_files()
    head, newest = clone.head, clone.origin.head
    is_behind = clone.origin.contains(str(head.id))
    is_ahead = newest in clone.repository and clone.repository.descendant_of(head.id, newest)
    if is_ahead or clone.reader.is_dirty():
        raise Unusual
    fetched = _fetch(clone, as_typed)
    if is_behind:
        with suppress(Unusual):
            return Outcome(0, fetched + _fast_forward(clone, as_typed))
    # What `git pull` itself goes on to run.
    arguments = ["merge", "--ff-only", "FETCH_HEAD"] if is_behind else ["rebase", "--onto", newest, newest]
    outcome = clone.real_git(arguments, {"GIT_REFLOG_ACTION": as_typed})
    return Outcome(outcome.exit_code, fetched + outcome.output)


def reset_hard(clone: Clone) -> str:
    clone.plain_files()
    if clone.reader.is_dirty():
        raise Unusual
    clone.record("ORIG_HEAD", f"{clone.head.id}\n")
    clone.move_head(clone.head, clone.head, "reset: moving to HEAD")
    return ""


def clean(clone: Clone) -> str:
    """A clean clone can still hold an empty folder, which git would remove."""
    files = clone.plain_files()
    parents = {path.rpartition("/")[0] for path in files}
    if clone.reader.is_dirty() or any(file == FOLDER and path not in parents for path, file in files.items()):
        raise Unusual
    return ""


def _fetch(clone: Clone, as_typed: str) -> str:
    origin = clone.origin
    if list(origin.repository.references) != [MAIN]:
        raise Unusual
    old, said = clone.tracking, ""
    if commits := commits_between(old, origin.commit(origin.head)):
        send(commits, origin.repository, clone.repository)
        new = clone.commit_named(origin.head)
        clone.move(TRACKING, old, new, f"{as_typed}: fast-forward")
        said = f"From {_SOURCE}\n   {old.short_id}..{new.short_id}  {BRANCH:<10} -> origin/{BRANCH}\n"
    clone.record("FETCH_HEAD", f"{origin.head}\t\tbranch '{BRANCH}' of {_SOURCE}\n")
    return said


def _fast_forward(clone: Clone, as_typed: str) -> str:
    old, new, files = clone.head, clone.tracking, clone.plain_files()
    said = "Already up to date.\n"
    if commits_between(old, new):
        changed = diffstat.changed_files(old.tree, new.tree)
        said = f"Updating {old.short_id}..{new.short_id}\nFast-forward\n{diffstat.graph(changed)}"
        said += diffstat.totals(changed)
        _check_out(clone, files, changed)
        clone.move_head(old, new, f"{as_typed}: Fast-forward")
    clone.record("ORIG_HEAD", f"{old.id}\n")
    return said


def _check_out(clone: Clone, files: Snapshot, changed: list[diffstat.ChangedFile]) -> None:
    written: Snapshot = {}
    for file in changed:
        folders = [str(folder) for folder in PurePosixPath(file.path).parents[:-1]]
        is_in_the_way = (file.is_new and file.path in files) or any(files.get(f, FOLDER) != FOLDER for f in folders)
        # New rules can bring ignored files to light.
        if is_in_the_way or file.path.endswith(".gitignore"):
            raise Unusual
        written |= {folder: FOLDER for folder in folders if folder not in files}
        content = clone.repository[file.blob].peel(pygit2.Blob).data
        written[file.path] = File(file.mode == FileMode.BLOB_EXECUTABLE, content)
    clone.reader.files.change(Changes(written, []))
    index = clone.index()
    for file in changed:
        index.add(file.path)
    index.write()
    clone.reader.note_clean()
