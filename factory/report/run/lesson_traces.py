"""What a run's log adds to its memory: where each message is, and who was given or read each lesson."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from factory.memory.files import skills
from factory.memory.lessons import Item, Source
from factory.report.run.places import Places
from factory.simulation.record.folder import RunFolder
from factory.transcript.archive import read_segment
from factory.wording import clock
from factory.world import events as e
from factory.world.clock import EPOCH


@dataclass(frozen=True)
class Cited:
    """A message of this run. `href` leads there from the memory's folder."""

    href: str
    seconds: float


class LessonTraces:
    def __init__(self, run: RunFolder, places: Places) -> None:
        self.mind, self._places = run.mind, places
        files = {file.stem.partition("-")[2]: file for file in (run.path / "sessions").glob("*.jsonl")}
        # What the archive calls the run in a session. Only the segments that are asked about are read.
        self._run_name = cache(lambda session: read_segment(files[session]).run if session in files else "")
        self._reads: defaultdict[str, list[Source]] = defaultdict(list)
        # By agent, each wording of what the frame told it. A mail has a sender's name, and is not among them.
        self._briefings: defaultdict[str, dict[str, Source]] = defaultdict(dict)
        self._mails: defaultdict[str, list[e.MailSent]] = defaultdict(list)
        for event in run.events:
            if isinstance(event, e.MailSent):
                self._mails[event.to].append(event)
            elif isinstance(event, e.ToolRan) and event.output.startswith("---") and not event.failed:
                self._reads[skills.id_in(event.output)].append(Source(event.session, event.message, agent=event.agent))
            elif isinstance(event, e.MessageAdded) and not event.message.get("name"):
                text = "".join(part.get("text", "") for part in event.message["parts"])
                source = Source(event.session, event.message["number"], agent=event.agent)
                self._briefings[event.agent].setdefault(text, source)

    def cite(self, source: Source) -> Cited | None:
        """A memory can also cite earlier runs, whose sessions have the same names."""
        event = self._places.message(source.session, source.message)
        if not event or (source.run and source.run != self._run_name(source.session)):
            return None
        return Cited(f"../{self._places.page_of(event.seq)}#m{source.message:d}", event.t)

    def teller_of(self, item: Item) -> str:
        """Who had mailed a rule's words to the agent that later wrote it down itself, or nothing."""
        source = item.sources[0] if item.sources and item.kind == "rule" else None
        if not source or not (written := self.cite(source)):
            return ""
        mails = self._mails.get(source.agent, ())
        return next((mail.sender for mail in mails if mail.t <= written.seconds and item.text in mail.body), "")

    def reads_of(self, item: Item) -> list[Source]:
        """Only the learner records uses, so under any other learning these are all that shows a skill in use."""
        return self._reads.get(item.id, [])

    def first_briefings(self, item: Item) -> list[Source]:
        """Where each agent first had a lesson in its prompt."""
        found = (next((s for text, s in own.items() if item.text in text), None) for own in self._briefings.values())
        return [source for source in found if source]

    @staticmethod
    def clock_at(time: str) -> str:
        """A date of the simulated calendar as the run's other pages give it."""
        return clock((datetime.fromisoformat(time) - EPOCH).total_seconds())
