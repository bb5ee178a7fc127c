"""The folder is the run. This reads one, whether it is finished, live or was killed."""

import fcntl
import json
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import file_digest
from pathlib import Path
from typing import Any

from factory.appending import whole_lines
from factory.errors import BadInput
from factory.memory.files.skills import SkillFile
from factory.memory.memory import Memory
from factory.minds.spec import parse_spec
from factory.scenario.scenario import Scenario, load_scenario
from factory.sessions import replies
from factory.settings import Settings
from factory.simulation.minds import is_simulated, mind_label
from factory.simulation.record.manifest import read_amendments, read_manifest
from factory.simulation.record.summary import Summary, summarise
from factory.simulation.record.unread import unread_in
from factory.transcript.messages import Message, ToolCall
from factory.transcript.replies import read_replies
from factory.transcript.tool_outputs import masked
from factory.wording import gist
from factory.world.events import Masked, MessageAdded, Pushed, RunStarted, Stamped, ToolRan, TurnEnded, TurnStarted
from factory.world.git.repos import Origin
from factory.world.log import read_events
from factory.world.past import Past


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).resolve()
        # A run that has only just begun is still copying its inputs.
        while self.path.is_dir() and not (self.path / "manifest.json").exists() and is_live(self.path):
            time.sleep(0.02)
        self.manifest = read_manifest(Path(path))
        self.log_path = self.path / "events.jsonl"

    @cached_property
    def events(self) -> list[Stamped]:
        if not self.log_path.exists():
            if self.stored_result:
                raise BadInput(f"{self.log_path}: is missing")
            return []
        return list(read_events(self.log_path, is_intact=self.stored_result.get("log_sha256") == self.log_sha256))

    def past(self, *, compares_outputs: bool = False, compares_scores: bool = False) -> Past:
        """The log, for an execution to follow."""
        lines = [line for line in whole_lines(self.log_path) if line.strip()]
        events = self.events[: len(lines)]
        return Past(lines[: len(events)], events, compares_outputs=compares_outputs, compares_scores=compares_scores)

    @cached_property
    def scenario(self) -> Scenario | None:
        """The run's own copy of its scenario. An imported run has none."""
        file = self.path / "inputs/scenario/scenario.toml"
        if not self.manifest.imported and not file.is_file():
            raise BadInput(f"{file}: is missing")
        return None if self.manifest.imported else load_scenario(file)

    @cached_property
    def origin(self) -> Origin | None:
        """The run's repository. It has none before it has begun, or if it was imported without one."""
        if not self.events or not self._has("origin.git"):
            return None
        named = [event.origin for event in self.events[:1] if isinstance(event, RunStarted)]
        named += [event.new for event in self.events if isinstance(event, Pushed)]
        return Origin.stored(self.path / "origin.git", filter(None, named))

    def settings_at(self, seq: float = float("inf")) -> Settings:
        settings = Settings().amended(self.manifest.settings, str(self.path / "manifest.json"))
        for amendment in read_amendments(self.path):
            settings = settings.amended(amendment.settings) if amendment.at <= seq else settings
        return settings

    def stages_from(self, seq: int) -> list[Settings]:
        """The settings at that event, and after each later amendment."""
        return [self.settings_at(at) for at in (seq, *(a.at for a in read_amendments(self.path) if a.at > seq))]

    @property
    def mind(self) -> str:
        """Which mind produced the run. A fork that changed it names both."""
        last = self.manifest.mind if self.manifest.imported else mind_label(self.settings_at())
        return last if last == self.manifest.mind else f"{self.manifest.mind}, then {last}"

    @property
    def log_sha256(self) -> str:
        with self.log_path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()

    @property
    def is_edited(self) -> bool:
        """Whether the log has changed since the run ended."""
        return bool(self.stored_result and self.stored_result["log_sha256"] != self.log_sha256)

    @cached_property
    def transcripts(self) -> dict[str, dict[int, Message]]:
        """Every message by session and number, those of lost sessions too."""
        sessions: dict[str, dict[int, Message]] = {}
        for event in self.events:
            if isinstance(event, MessageAdded | TurnEnded):
                message = Message.from_json(event.message)
                sessions.setdefault(event.session, {})[message.number] = message
            elif isinstance(event, ToolRan) and event.message in sessions.get(event.session, ()):
                messages = sessions[event.session]
                messages[event.message] = _with_output(messages[event.message], event)
        return sessions

    def context_of(self, turn: TurnStarted) -> list[Message]:
        """Exactly what the mind was given."""
        messages = self.transcripts[turn.session]
        context = [messages[number] for first, last in turn.context for number in range(first, last + 1)]
        masks = [mask for mask in self._masks if mask.session == turn.session and mask.seq < turn.seq]
        calls = {call for mask in masks for call in mask.calls}
        return [masked(message, calls, masks[0].stub) for message in context] if masks else context

    @cached_property
    def _masks(self) -> list[Masked]:
        return [event for event in self.events if isinstance(event, Masked)]

    @cached_property
    def summary(self) -> Summary:
        settings, is_own = self.settings_at(), not self.manifest.imported
        needs = self.scenario.spec.needs if self.scenario else ()
        skills, unread = self.stored_result.get("skills", 0), self.stored_result.get("unread", [])
        if self._has("memory"):
            with Memory.open(self.path / "memory") as memory:
                files = memory.briefing().skills
            skills, unread = len(files), self._unread(files)
        per_role = [f"{who}={shape}" for who, shape in sorted(settings.shapes.items())]
        return summarise(
            self.events,
            {need.id: [c.id for c in need.all_criteria if c.test] for need in needs},
            scenario=self.manifest.scenario,
            shape=" + ".join([settings.shape, *per_role]) if is_own else "unknown",
            learning=settings.learning if is_own else "unknown",
            mind=self.mind,
            seed=settings.seed,
            server=settings.server if is_own else "unknown",
            price_model=settings.price_model,
            price=settings.price,
            commits=self.origin.commit_count() if self.origin else self.stored_result.get("commits", 0),
            skills=skills,
            log_sha256=self.log_sha256 if self.log_path.exists() else "",
            unread=unread,
            models=self._chosen_models(),
        )

    def _chosen_models(self) -> list[str]:
        """The models that answered for minds that name none."""
        if all(map(is_simulated, self.stages_from(-1))):
            return []
        return sorted({reply.model for _, reply in read_replies(self.path / replies.FILE, skip_damaged=True)} - {""})

    def _unread(self, skills: Sequence[SkillFile]) -> list[str]:
        if not self.scenario:
            return []
        team, stages = self.scenario.spec.team, (self.settings_at(0), self.settings_at())
        simulated = [t for t in team if any(parse_spec(s.mind_of(t.name, t.role)).kind == "simulated" for s in stages)]
        mails = [mail.body for amendment in read_amendments(self.path) for mail in amendment.mails]
        return unread_in(self.events, self.scenario, simulated, skills, mails)

    @property
    def is_live(self) -> bool:
        return is_live(self.path)

    @cached_property
    def stored_result(self) -> dict[str, Any]:
        """The figures that were stored as the run ended. A damaged file counts as none, since the log has them too."""
        with suppress(OSError, ValueError, RecursionError):
            result = json.loads((self.path / "result.json").read_bytes())
            if isinstance(result, dict) and "log_sha256" in result:
                return result
        return {}

    @cached_property
    def objections(self) -> dict[str, str]:
        """Why each unmet criterion is unmet, in a line. Only result.json has that, so a run may lack it."""
        stored = self.stored_result.get("objections")
        return {name: gist(str(why), 200) for name, why in stored.items()} if isinstance(stored, dict) else {}

    def _has(self, part: str) -> bool:
        if not (is_there := (self.path / part).is_dir()) and self.stored_result:
            logging.getLogger(__name__).warning("%s is missing", self.path / part)
        return is_there


def is_live(folder: Path) -> bool:
    with _descriptor_of(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Marks a run as live. The kernel lets go of the lock however the process ends."""
    if is_live(folder):
        raise BadInput(f"{folder}: the run is still going")
    with _descriptor_of(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _descriptor_of(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _with_output(message: Message, ran: ToolRan) -> Message:
    parts = tuple(
        replace(part, output=ran.output, failed=ran.failed, output_file=ran.output_file)
        if isinstance(part, ToolCall) and part.id == ran.call
        else part
        for part in message.parts
    )
    return replace(message, parts=parts)
