"""The learner as the clock sees it: when it fires, what its reading costs, and when a lesson becomes visible."""

from collections.abc import Callable
from pathlib import Path

from factory.learner.client import ExtractorSpec, LearnerProcess
from factory.sessions.keeping import log_lesson
from factory.world.clock import Process, Signal
from factory.world.events import (
    Committed,
    LearnerEnded,
    LearnerStarted,
    NeedDelivered,
    Stamped,
)
from factory.world.timesheet import Timesheet
from factory.world.world import World


class Learning:
    def __init__(
        self,
        world: World,
        lead: str,
        process: Callable[[], LearnerProcess],
        extractor: Callable[[], ExtractorSpec | None],
    ) -> None:
        self._world = world
        self._lead = lead
        self._process = process
        self._extractor = extractor
        self._signal = Signal(world.clock)
        self._pending_tokens: dict[Path, int] = {}
        self._is_delivering = False
        self._need_has_ended = False
        self._has_learned = False
        self.timesheet = Timesheet()
        world.log.listen(self._notice)

    def enqueue(self, batch: Path, tokens: int) -> None:
        if self._world.settings.learning == "learner":
            self._process()  # so that it starts up while the team works
            self._pending_tokens[batch] = tokens + self._world.settings.learner_reply_tokens
            self._signal.fire()

    def live(self) -> Process[None]:
        world, server = self._world, self._world.server
        while True:
            if not self._is_due():
                waits_for_slot = self._pending_tokens and world.settings.learner_trigger == "idle"
                yield server.slot_freed.wait() if waits_for_slot else self._signal.wait()
                continue
            self._need_has_ended = False
            batches, queued_at = list(self._pending_tokens), world.clock.now
            if shares_slots := world.settings.learner_hardware == "shared":
                yield from server.take_slot()
            self.timesheet.book("queueing", world.clock.now - queued_at)
            world.log.emit(LearnerStarted(batches=[batch.stem for batch in batches]))
            yield world.clock.timeout(self._seconds_for(batches))
            if shares_slots:
                server.free_slot()
            self._learn(batches)

    def finish(self) -> None:
        """What is left when the team is done is read and booked, but holds nobody up."""
        if self._pending_tokens:
            self._learn(list(self._pending_tokens))
        self.release_memory()

    def release_memory(self) -> None:
        if self._has_learned:
            self._process().release()

    def _is_due(self) -> bool:
        settings = self._world.settings
        due = {
            "commit": True,
            "sessions": len(self._pending_tokens) >= settings.learner_every_sessions,
            "need": self._need_has_ended,
            "idle": self._world.server.has_idle_slot,
        }
        return bool(self._pending_tokens) and due[settings.learner_trigger]

    def _seconds_for(self, batches: list[Path]) -> float:
        server = self._world.server
        written = len(batches) * self._world.settings.learner_reply_tokens
        read = sum(self._pending_tokens[batch] for batch in batches) - written
        return server.prompt_seconds(max(read, 0)) + server.generation_seconds(written)

    def _learn(self, batches: list[Path]) -> None:
        """The simulation waits here for the real process, so concurrency never changes a result."""
        world = self._world
        seconds = self._seconds_for(batches)
        tokens = sum(self._pending_tokens.pop(batch) for batch in batches)
        self.timesheet.book("consolidating", seconds, tokens)
        # A kill stays out of the log: the retry must leave the run as it would have been.
        kill = world.faults.strikes("learner-kill", "learner")
        report = self._process().learn(world.folder / "memory", batches, self._extractor(), kill=kill)
        self._has_learned = True
        world.log.emit(LearnerEnded(batches=[b.stem for b in batches], tokens=tokens, failed=report.failed))
        for lesson in report.lessons:
            log_lesson(world, lesson, lesson.owner)

    def _notice(self, event: Stamped) -> None:
        """A need has ended once the lead's session that delivered it is in the archive."""
        if isinstance(event, NeedDelivered):
            self._is_delivering = True
        elif isinstance(event, Committed) and event.agent == self._lead and self._is_delivering:
            self._is_delivering, self._need_has_ended = False, True
