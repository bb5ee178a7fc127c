"""The inboxes of Claude Code's teams: for each member, a JSON list of the messages that it was sent."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from factory.errors import BadInput, NotASession
from factory.transcript.formats.contents import StoredMessage, Transcript
from factory.transcript.formats.documents import Entries, load
from factory.transcript.formats.lines import Record, blocks_of, string, table
from factory.transcript.formats.pairing import transcript_of
from factory.transcript.formats.speakers import TEAMMATE
from factory.transcript.messages import ContextRef, Message
from factory.transcript.text import digest, one_line

# The harness sends these in a member's name.
_SIGNALS = ("idle_", "shutdown_", "permission_", "plan_approval_", "teammate_terminated")


def holds(path: Path) -> bool:
    """Whether a file lies where inboxes do. People who keep several teams' give each a folder."""
    return path.suffix.lower() == ".json" and "inboxes" in path.absolute().parts[-3:-1]


def recognises(document: object) -> bool:
    return isinstance(document, list) and any("from" in table(letter) and "text" in letter for letter in document)


def read(path: Path, document: object) -> Transcript:
    if not isinstance(document, list) or (document and not recognises(document)):
        raise NotASession(f"{path}: not an inbox: expected a list of objects with from, text and timestamp")
    letters, first = Entries(path, document), table(next(iter(document), None))
    run = digest(first.get("from"), first.get("timestamp"))
    return transcript_of(letters, run, _messages(letters), folder=_folder_of(path))


def _folder_of(inbox: Path) -> str:
    """Where the member works, if the team's configuration is still beside its inboxes."""
    with suppress(BadInput):
        members = blocks_of(table(load(inbox.absolute().parent.parent / "config.json")).get("members"))
        return next((string(member.get("cwd")) for member in members if member.get("name") == inbox.stem), "")
    return ""


def _messages(letters: Entries) -> Iterator[StoredMessage]:
    for number, letter in letters:
        sender, timestamp = one_line(string(letter.get("from")), 60), string(letter.get("timestamp"))
        if not sender or not isinstance(letter.get("text"), str):
            letters.unreadable += 1
        elif words := _words(letter, letters.notes):
            message = Message("user", (ContextRef(TEAMMATE, f"{sender}\n{words}"),), None, number, timestamp)
            yield StoredMessage(message, digest("inbox", sender, timestamp or (letters.path, number), words))


def _words(letter: Record, notes: set[str]) -> str:
    """What the sender wrote. A message of the team's protocol has JSON for its text."""
    try:
        fields = table(json.loads(letter["text"]))
    except (ValueError, RecursionError):
        fields = {}
    if not (kind := string(fields.get("type"))):
        return string(letter["text"])
    if kind == "task_assignment":
        return f"{string(fields.get('subject'))}\n\n{string(fields.get('description'))}".strip()
    if not kind.startswith(_SIGNALS):
        notes.add(f"messages of type {kind[:40]!r} were skipped")
    return ""
