"""A memory as it stands: a copy of it, and a hash of it. Neither changes the memory."""

import hashlib
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from factory.errors import BadInput
from factory.memory.files import skills
from factory.memory.files.folder import REVIEWS, Folder, require_folder
from factory.memory.memory import Memory
from factory.memory.store import database


def copy_store(source: Path, target: Path) -> None:
    """Copies a memory that nobody is writing to. The source is not opened, so it stays as it is."""
    require_folder(source)
    if target.resolve().is_relative_to(source.resolve()):
        raise BadInput(f"{target}: lies inside the memory {source}, which is to stay unchanged")
    target.mkdir(parents=True, exist_ok=True)
    plain = {Path(file) for file in Folder(source).files()}
    # A skill's folder may hold scripts and references.
    beside = (
        path
        for file in plain
        if file.name == skills.FILE and file.parent.name
        for path in (source / file.parent).rglob("*")
    )
    ours = (Path(database.FILE), Path(database.JOURNAL), Path(REVIEWS))
    for file in {*plain, *ours, *(path.relative_to(source) for path in beside)}:
        if (source / file).is_file():
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, target / file)
            (target / file).chmod((source / file).stat().st_mode | 0o600)
    with Memory.open(target) as memory:
        memory.finish_writing()


def fingerprint(path: Path) -> str:
    """A hash of what the memory holds, whenever, wherever and in however many attempts it was learned."""
    require_folder(path)
    if (path / database.JOURNAL).exists():
        with tempfile.TemporaryDirectory() as scratch:
            copy_store(path, Path(scratch))
            return fingerprint(Path(scratch))
    sha = hashlib.sha256()
    folder = Folder(path)
    for file in (*folder.files(), *([REVIEWS] if (path / REVIEWS).exists() else [])):
        sha.update(ascii((file, folder.read(file))).encode())
    if (path / database.FILE).exists():
        with closing(database.connect_untouched(path)) as db:
            for table in database.KNOWLEDGE_TABLES:
                for row in db.execute(f"SELECT * FROM {table}"):
                    sha.update(ascii((table, *row)).encode())
    return sha.hexdigest()
