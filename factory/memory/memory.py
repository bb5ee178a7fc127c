"""A memory: one folder of skills and rules, with a database of what they were drawn from."""

import logging
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from factory.errors import BadInput, HostFailure
from factory.memory.briefing import Briefing, briefing_for
from factory.memory.files import pending
from factory.memory.files.folder import Folder, require_folder
from factory.memory.lessons import Diff, Hit, Item, Lesson, Source
from factory.memory.store import compare, database, forgetting, listing
from factory.memory.store.traces import Traces
from factory.memory.store.transaction import Transaction
from factory.memory.teaching import claims_in

if TYPE_CHECKING:
    from factory.memory.search.recall import Recall


class Memory:
    """An open memory, for one thread at a time.

    `owners` are the agents whose knowledge a reader may see; None is everyone. What no agent owns is always seen.
    """

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        self.folder = Folder(path)
        # A folder of plain files gets no database until something is written.
        self._on_disk = create or (path / database.FILE).exists()
        self._db = database.connect(path) if self._on_disk else database.connect_empty()
        self._recall: Recall | None = None

    @classmethod
    def open(cls, path: Path, create: bool = False) -> "Memory":
        if create and not path.exists():
            path.mkdir(parents=True, exist_ok=True)
        require_folder(path)
        if (path / "events.jsonl").is_file() and (path / "memory").is_dir():
            logging.getLogger(__name__).warning(f"{path} is a run. Its memory is {path / 'memory'}")
        return cls(path, create)

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.close()
        # SQLite finds a damaged page only when it reads it. Its subclasses are other faults, such as a wrong query.
        if type(error) is sqlite3.DatabaseError:
            raise BadInput(f"{self.path / database.FILE}: not a usable memory: {error}") from None

    @property
    def db(self) -> sqlite3.Connection:
        if not self._on_disk and (self.path / database.FILE).exists():
            self._move_to_disk()
        return self._db

    def briefing(self, owners: frozenset[str] | None = None) -> Briefing:
        return briefing_for(self.db, self.folder, owners)

    def recall(self, query: str, owners: frozenset[str] | None = None, top: int = 10) -> list[Hit]:
        """The hits for a query, best first; none when nothing is relevant."""
        db = self.db
        if self._recall is None:
            from factory.memory.search.recall import Recall

            self._recall = Recall(db, self.folder)
        return self._recall.search(query, owners, top)

    def teach(self, lesson: Lesson, owner: str | None, session: str = "", message: int = 0) -> Diff:
        claims = claims_in(lesson, Source(session or "taught", message, agent=owner or ""))
        with self.writing() as tx:
            for claim in claims:
                compare.apply(tx, claim, owner or "")
        return tx.diff

    def retire(self, skill_id: str, source: Source) -> Diff:
        """Takes a learned skill out of use. One that a person has edited stays."""
        with self.writing() as tx:
            for skill in tx.find("id = ? AND kind = 'skill' AND status = 'active'", skill_id):
                if not tx.is_edited(skill):
                    tx.end(skill, "retired", "the agent that followed it retired it", source)
        return tx.diff

    def forget(self, id_or_name: str) -> Traces:
        """Removes an item, or every skill of that name, for good. Returns what its copies can be recognised by."""
        item = self.item(id_or_name)
        files = listing.files_named(self.folder, id_or_name)
        with self.writing() as tx:
            found = [forgetting.forget(tx, known) for known in listing.rows_named(tx, id_or_name)]
            forgetting.save_reviews(tx)
            for file in files:
                pending.queue(tx, file, None)
        forgetting.purge(self.db)
        wordings = (words for traces in found for words in traces.wordings) if found else [item.text]
        return Traces(tuple(filter(None, wordings)), tuple(command for traces in found for command in traces.commands))

    def embed(self, model: str | None = None) -> int:
        """Keeps vectors from now on, and says how many items were given one."""
        from factory.memory.search import embeddings

        self._move_to_disk()
        return embeddings.refresh(self.db, model or embeddings.model_of(self.db) or embeddings.DEFAULT_MODEL)

    @property
    def keeps_vectors(self) -> bool:
        return database.setting(self.db, "embedding_model") is not None

    def skill_count(self) -> int:
        """The number of distinct skills: one that two agents learned counts once."""
        return len(self.briefing(None).skills)

    def items(self, kinds: Collection[str] | None = None) -> list[Item]:
        """The items in the order of learning, then the skills that a person wrote."""
        return listing.items(self.db, self.folder, kinds)

    def item(self, id_or_name: str) -> Item:
        return listing.item(self.db, self.folder, id_or_name)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """One transaction. After a crash, all of it or none of it has happened, the files included."""
        self._move_to_disk()
        with self._transaction():
            pending.write_files(self._db, self.folder)
            tx = Transaction(self._db, self.folder)
            yield tx
            pending.queue_changes(tx)
        self.finish_writing()

    def finish_writing(self) -> None:
        """Writes the files of committed changes, also those that a crash left queued."""
        if pending.has_files(self.db):
            with self._transaction():
                pending.write_files(self._db, self.folder)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise HostFailure(f"{self.path}: cannot write to this memory: {error}") from None

    def _move_to_disk(self) -> None:
        if not self._on_disk:
            self._db.close()
            self._db, self._on_disk, self._recall = database.connect(self.path), True, None
