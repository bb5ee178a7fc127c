"""A memory: one folder of skills and rules, with a database of what they were drawn from."""

import hashlib
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Self

from factory.errors import BadInput, unknown
from factory.memory import compare, database, forgetting, listing, rules, skills
from factory.memory.folder import Folder
from factory.memory.ledger import Known, Ledger
from factory.memory.lessons import Claim, Diff, Hit, Item, Lesson, Source
from factory.memory.secrets import redact
from factory.memory.skills import SkillFile
from factory.memory.words import one_line

if TYPE_CHECKING:
    import networkx

    from factory.memory.recall import Recall

__all__ = ["Briefing", "Hit", "Memory", "SkillFile", "copy_store", "fingerprint"]

LOCK_FILE = "learner.lock"


@dataclass(frozen=True)
class Briefing:
    """What a session starts with."""

    rules: str
    skills: tuple[SkillFile, ...]


class Memory:
    """`owners` are the agents whose knowledge a reader may see; None is everyone.

    Knowledge that no agent owns is always seen. Use one `Memory` from one thread at a time.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = Folder(path)
        self._on_disk = (path / database.FILE).exists()
        self._db = database.connect(path) if self._on_disk else database.connect_empty()
        self._recall: Recall | None = None

    @classmethod
    def open(cls, path: Path, create: bool = False) -> "Memory":
        if create and not path.exists():
            path.mkdir(parents=True, exist_ok=True)
        _require_folder(path)
        memory = cls(path)
        if create:
            memory._move_to_disk()
        return memory

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def db(self) -> sqlite3.Connection:
        if not self._on_disk and (self.path / database.FILE).exists():
            self._move_to_disk()
        return self._db

    def briefing(self, owners: frozenset[str] | None = None) -> Briefing:
        files = self.folder.files(owners)
        texts = (self.folder.read(file) or "" for file in files if file.endswith(rules.FILE))
        own = [bullet for text in texts for bullet in rules.hand_written(text)]
        learned = rules.learned(self.db, None if owners is None else {"", *owners})
        shown: dict[tuple[str, str], SkillFile] = {}
        for skill in self.folder.skills(files).values():
            shown.setdefault(skill.lesson, skill)
        named: dict[str, SkillFile] = {}
        for skill in shown.values():
            names = (skill.name if n == 1 else f"{skill.name}-{n}" for n in count(1))
            name = next(name for name in names if name not in named)
            named[name] = skill if name == skill.name else skills.renamed(skill, name)
        return Briefing(rules.within_budget(own + learned), tuple(named[name] for name in sorted(named)))

    def recall(self, query: str, owners: frozenset[str] | None = None, top: int = 10) -> list[Hit]:
        """The best hits first; none when nothing is relevant."""
        db = self.db
        if self._recall is None:
            from factory.memory.recall import Recall

            self._recall = Recall(db, self.folder)
        return self._recall.search(query, owners, top)

    def teach(self, lesson: Lesson, owner: str | None, session: str = "", message: int = 0) -> Diff:
        def clean(text: str) -> str:
            return one_line(redact(text), skills.MAX_DESCRIPTION)

        trigger, rule = clean(lesson.trigger), clean(lesson.rule)
        steps = tuple(_as_step(step) for step in map(clean, lesson.steps) if step)
        if bool(trigger) != bool(steps) or not (trigger or rule):
            raise BadInput("a lesson is a rule, or a trigger with at least one step")
        source = Source(session or "taught", message, agent=owner or "")
        with self.writing() as ledger:
            if trigger:
                compare.apply(ledger, Claim("skill", trigger, (source,), steps=steps), owner or "")
            if rule:
                compare.apply(ledger, Claim("rule", rule, (replace(source, quote=rule),)), owner or "")
        return ledger.diff

    def forget(self, id_or_name: str) -> None:
        """Removes an item, or every skill of that name, for good."""
        files = [f for f, skill in self.folder.skills().items() if id_or_name in (skill.id, skill.name)]
        if not files and not self._named(id_or_name):
            raise self._no_such_item(id_or_name)
        with self.writing() as ledger:
            for known in self._named(id_or_name):
                forgetting.forget(ledger, known)
            for file in files:
                ledger.queue(file, None)
        # Deleted words linger in the index's segments, in free pages and in the journal.
        self.db.execute("INSERT INTO postings (postings) VALUES ('optimize')")
        self.db.execute("VACUUM")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def embed(self, model: str | None = None) -> int:
        """Keeps vectors from now on, and says how many items were given one."""
        from factory.memory import embeddings

        self._move_to_disk()
        return embeddings.refresh(self.db, model or embeddings.model_of(self.db) or embeddings.DEFAULT_MODEL)

    @property
    def keeps_vectors(self) -> bool:
        return database.setting(self.db, "embedding_model") is not None

    def skill_count(self) -> int:
        """Distinct lessons: one that two agents learned counts once."""
        return len(self.briefing(None).skills)

    def items(self, kinds: Collection[str] | None = None) -> list[Item]:
        """In the order of learning, then the skills that a person wrote."""
        files = self.folder.skills()
        wanted = f"WHERE kind IN ({', '.join('?' * len(kinds))})" if kinds is not None else ""
        rows = self.db.execute(f"SELECT * FROM items {wanted} ORDER BY n", tuple(kinds or ())).fetchall()
        items = [self._item(Known.of(row), files) for row in rows]
        if kinds is None or "skill" in kinds:
            ids = {item.id for item in items}
            items += [_item_from_file(skill) for skill in files.values() if skill.id not in ids]
        return items

    def item(self, id_or_name: str) -> Item:
        files = self.folder.skills()
        if named := self._named(id_or_name):
            return self._item(max(named, key=lambda known: (known.status == "active", known.n)), files)
        for skill in files.values():
            if id_or_name in (skill.id, skill.name):
                return _item_from_file(skill)
        raise self._no_such_item(id_or_name)

    def graph(self) -> "networkx.MultiDiGraph[str]":
        return listing.graph_of(self.items())

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        """One transaction. After a crash, all of it or none of it has happened, the files included."""
        self._move_to_disk()
        with self._transaction():
            self._write_outbox()
            ledger = Ledger(self._db, self.folder)
            yield ledger
            ledger.queue_files()
        self.finish_writing()

    def finish_writing(self) -> None:
        if self.db.execute("SELECT 1 FROM outbox").fetchone():
            with self._transaction():
                self._write_outbox()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise BadInput(f"{self.path}: cannot write to this memory: {error}") from None

    def _write_outbox(self) -> None:
        for file, content in self._db.execute("SELECT * FROM outbox ORDER BY path").fetchall():
            self.folder.write(file, content)
            self._db.execute("DELETE FROM outbox WHERE path = ?", (file,))

    def _move_to_disk(self) -> None:
        if not self._on_disk:
            self._db.close()
            self._db, self._on_disk, self._recall = database.connect(self.path), True, None

    def _named(self, id_or_name: str) -> list[Known]:
        ledger, name = Ledger(self.db, self.folder), one_line(id_or_name)
        return ledger.find("id = ?", name) or ledger.about(f"skill {name}", limit=-1)

    def _item(self, known: Known, files: dict[str, SkillFile]) -> Item:
        item = listing.item_of(self.db, known)
        if known.kind != "skill" or known.status != "active":
            return item
        file = files.get(known.detail.file)
        return replace(item, text=file.description) if file else replace(item, status="removed")

    def _no_such_item(self, name: str) -> BadInput:
        names = {skill.name for skill in self.folder.skills().values()}
        cause = unknown("item or skill", name, names) if names else f"unknown item {name!r}"
        return BadInput(f"{self.path}: {cause}\n`factory recall` and `factory memory list` print ids")


def copy_store(source: Path, target: Path) -> None:
    """Copies a memory that nobody is writing to. The source is not opened, so it stays as it is."""
    _require_folder(source)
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
    ours = (Path(database.FILE), Path(f"{database.FILE}-wal"))
    for file in {*plain, *ours, *(path.relative_to(source) for path in beside)}:
        if (source / file).is_file():
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, target / file)
            (target / file).chmod((source / file).stat().st_mode | 0o600)
    with Memory.open(target) as memory:
        memory.finish_writing()


def fingerprint(path: Path) -> str:
    """A hash of what the memory holds, whenever, wherever and in however many attempts it was learned."""
    _require_folder(path)
    if (path / f"{database.FILE}-wal").exists():
        with tempfile.TemporaryDirectory() as scratch:
            copy_store(path, Path(scratch))
            return fingerprint(Path(scratch))
    sha = hashlib.sha256()
    folder = Folder(path)
    for file in folder.files():
        sha.update(ascii((file, folder.read(file))).encode())
    if (path / database.FILE).exists():
        with closing(database.connect_untouched(path)) as db:
            for table in database.KNOWLEDGE_TABLES:
                for row in db.execute(f"SELECT * FROM {table}"):
                    sha.update(ascii((table, *row)).encode())
    return sha.hexdigest()


def _require_folder(path: Path) -> None:
    if not path.is_dir():
        cause = "is not a folder" if path.exists() else "no such memory; `factory learn` makes one"
        raise BadInput(f"{path}: {cause}")


def _as_step(step: str) -> str:
    """A bare command is worded as the learner words it. A sentence stays as it is."""
    if step.startswith("`") and step.endswith("`") and step.count("`") == 2:
        return skills.step_for(step[1:-1])
    is_sentence = (
        "`" in step
        or (step[0].isupper() and "=" not in step.split()[0])
        or (step.endswith(".") and step[-2:-1].isalpha())
    )
    return step if is_sentence else skills.step_for(step)


def _item_from_file(skill: SkillFile) -> Item:
    steps = tuple(skills.steps_in(skill.markdown).splitlines())
    return Item(skill.id, "skill", skill.description, skill.owner, "", "active", 1, "", "", skill.name, steps)
