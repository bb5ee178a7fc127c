"""A fact or decision that an agent files directly. It is compared and linked like any other."""

from datetime import UTC, datetime

from factory.errors import BadInput
from factory.learner import stages
from factory.learner.entries import as_stored
from factory.learner.extract import facts
from factory.memory.lessons import Claim, Diff, Kind, Source
from factory.memory.memory import Memory
from factory.memory.redaction.secrets import redact
from factory.memory.words import terms
from factory.transcript.text import one_line

MAX_NOTE = 4000


def file_note(memory: Memory, agent: str | None, kind: Kind, text: str) -> Diff:
    if len(text) > MAX_NOTE:
        raise BadInput(f"a note is at most {MAX_NOTE:,} characters; file it in parts")
    text = one_line(redact(text), 2 * MAX_NOTE)
    if not terms(text):
        raise BadInput("the note is empty")
    with memory.writing() as tx:
        (number,) = tx.db.execute("SELECT coalesce(max(n), 0) + 1 FROM items").fetchone()
        source = Source("filed", number, text, as_stored(datetime.now(UTC).isoformat()) or "", agent=agent or "")
        stages.apply_claim(tx, facts.with_parts(Claim(kind, text, (source,))), agent or "")
    return tx.diff
