"""Works through the queue. Each passage is learned in one transaction, together with the cursor's move."""

import fcntl
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from weakref import WeakKeyDictionary

from factory.english.language import is_mostly_foreign
from factory.errors import BadInput, NotASession
from factory.learner import stages
from factory.learner.entries import Entry, cleaned
from factory.learner.extract.extractors import PlainExtractor
from factory.learner.extract.own_sessions import is_own
from factory.learner.history import Histories, History
from factory.learner.passage import Dropped, Extractor
from factory.learner.sentences import prose
from factory.learner.service.queue import Job, Queue
from factory.learner.service.report import Report, extraction_error, new_request
from factory.memory.memory import Memory
from factory.memory.redaction.secrets import redact
from factory.memory.store.forgetting import adopt_forgotten, erasures, without_forgotten
from factory.transcript.formats import open_transcript
from factory.transcript.formats.contents import StoredMessage, Transcript
from factory.transcript.text import digest, one_line
from factory.wording import counted

LOCK_FILE = "learner.lock"
PASSAGE_MESSAGES = 400

_histories: WeakKeyDictionary[Memory, Histories] = WeakKeyDictionary()


def learn(
    memory: Memory,
    files: Sequence[Path],
    extractor: Extractor | None = None,
    request: str | None = None,
    retry: bool = True,
    on_job: Callable[[Path], None] = lambda _: None,
) -> Report:
    """Queues the files and learns all that is pending. `retry` takes up those of them that failed before."""
    request = request or new_request()
    with memory.writing() as tx:
        adopt_forgotten(tx)
        for file in files:
            Queue(tx.db).add(file, request, retry)
    _work(memory, extractor, on_job)
    return Queue(memory.db).report(request, len(files))


def retry_failed(memory: Memory, extractor: Extractor | None = None) -> Report:
    request = new_request()
    with memory.writing() as tx:
        Queue(tx.db).retry_failed(request)
    _work(memory, extractor)
    return Queue(memory.db).report(request)


@contextmanager
def turn_at(memory: Memory) -> Iterator[None]:
    """Learners take turns, so jobs are learned in order. The system frees the lock of one that dies."""
    with (memory.path / LOCK_FILE).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _work(memory: Memory, extractor: Extractor | None, on_job: Callable[[Path], None] = lambda _: None) -> None:
    queue = Queue(memory.db)
    with turn_at(memory):
        while job := queue.next():
            on_job(job.path)
            error, unreadable, notice = "", 0, ""
            try:
                transcript = open_transcript(job.path)
                notes = [
                    *_learn_transcript(memory, job, transcript, extractor or PlainExtractor()),
                    *transcript.notes(),
                ]
                notice = f"{job.path}: {'; '.join(notes)}" if notes else ""
                unreadable = transcript.unreadable()
            except NotASession as problem:
                with memory.writing():
                    queue.skip(job, one_line(str(problem), 1000))
                continue
            except BadInput as problem:
                error = str(problem) if str(job.path) in str(problem) else f"{job.path}: {problem}"
            except Exception as problem:  # One bad session, or a fault in an extractor, must not block the rest.
                error = extraction_error(job.path, type(problem), redact(str(problem)))
            with memory.writing():
                queue.finish(job, one_line(error, 1000), unreadable, one_line(notice, 1000))
        if memory.keeps_vectors:
            memory.embed()


def _learn_transcript(memory: Memory, job: Job, transcript: Transcript, extractor: Extractor) -> list[str]:
    """Learns what is new in it, and says what it could not understand."""
    notes = set()
    dropped: Counter[Dropped] = Counter()
    for_review = set()
    queue, session = Queue(memory.db), transcript.id
    drop_forgotten = without_forgotten(memory.db, session.agent)
    histories = _histories.setdefault(memory, Histories())
    # A history from before something was forgotten may still hold its words.
    key = (job.path.parent, session, erasures(memory.db))
    kept = histories.take((key, transcript.segment))
    history = kept or History()

    def clean(stored: StoredMessage) -> Entry:
        return cleaned(stored, lambda text: drop_forgotten(history.redactor(text)))

    for window in _windows(map(clean, () if kept else transcript.earlier)):
        history.extend(window)
    session_mark = digest("session", session.run, session.session, session.agent)
    # Cleaning comes first even for what is known, so that a secret named there is still recognised later.
    last: list[Entry] = []
    for window in _windows(map(clean, transcript.messages)):
        if not last and is_own(entry.message for entry in window):
            return ["an extractor's command made this session, so it is not learned"]
        history.extend(last)
        last = window
        if unseen := queue.unseen(entry.mark for entry in window):
            entries = [replace(entry, fresh=entry.mark in unseen) for entry in window]
            reading = stages.read(session, history, entries, extractor)
            dropped.update(reading.dropped)
            for_review |= {claim.text for found in reading.found for claim in found.claims if claim.needs_review}
            heard = (said.text for said in reading.passage.utterances if said.heard and said.entry.fresh)
            if isinstance(extractor, PlainExtractor) and is_mostly_foreign(s for text in heard for s in prose(text)):
                notes.add("it is not in English: it can be recalled, but its instructions are not understood")
            with memory.writing() as tx:
                stages.write(tx, reading)
                is_new = bool(queue.unseen([session_mark]))
                queue.advance(job, [session_mark, *sorted(unseen)], tx.changes, is_new)
    if transcript.segment:
        history.extend(last)
        histories.keep((key, transcript.segment + 1), history)
    elif not last and _is_empty(job.path, transcript):
        raise NotASession(f"{job.path}: it holds no messages")
    return sorted(notes) if isinstance(extractor, PlainExtractor) else _notes_on_claims(dropped, len(for_review))


def _is_empty(file: Path, transcript: Transcript) -> bool:
    """Whether a file that gave no message holds nothing else either. An inbox of idle signals is not worth a notice."""
    is_a_document = file.suffix == ".json" and file.stat().st_size > 0
    return not (is_a_document or transcript.notes() or transcript.unreadable())


def _notes_on_claims(dropped: Counter[Dropped], for_review: int) -> list[str]:
    """Counts only, since a notice is stored and `memory forget` would leave a claim's words in it."""
    reasons = ", ".join(f"{dropped[reason]} {reason.value}" for reason in Dropped if dropped[reason])
    notes = [f"dropped {counted(dropped.total(), 'claim')} of the extractor's: {reasons}"] if dropped else []
    if for_review:
        notes.append(f"{counted(for_review, 'lesson')} in the extractor's words; see `factory memory review`")
    return notes


def _windows(entries: Iterator[Entry]) -> Iterator[list[Entry]]:
    return iter(lambda: list(islice(entries, PASSAGE_MESSAGES)), [])
