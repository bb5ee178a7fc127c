"""A run's memory as its agents use it: each sees what `sharing` allows, and each lesson is logged."""

from dataclasses import dataclass

from factory.memory.briefing import Briefing
from factory.memory.lessons import Hit, Lesson, LessonChange, Source
from factory.memory.memory import Memory
from factory.sessions.roster import Member, Roster
from factory.settings import CurrentSettings
from factory.world.events import LessonChanged
from factory.world.log import EventLog


@dataclass
class TeamMemory:
    # A fork may replace it.
    store: Memory
    roster: Roster
    settings: CurrentSettings
    log: EventLog

    def briefing_for(self, member: Member) -> Briefing:
        return self.store.briefing(self._owners_seen_by(member))

    def recall_for(self, member: Member, query: str, top: int) -> list[Hit]:
        return self.store.recall(query, self._owners_seen_by(member), top)

    def teach(self, lesson: Lesson, owner: str | None, session: str = "", message: int = 0) -> None:
        for change in self.store.teach(lesson, owner, session, message).lessons:
            self.log.emit(lesson_event(change, owner))

    def retire(self, name: str, agent: str, session: str, message: int) -> bool:
        """Retires the skill that an agent knows by this name. False if it has none that was learned."""
        known = (skill.id for skill in self.briefing_for(self.roster.everyone[agent]).skills if skill.name == name)
        changes = self.store.retire(next(known, ""), Source(session, message, agent=agent)).lessons
        for change in changes:
            self.log.emit(lesson_event(change, change.owner))
        return bool(changes)

    def _owners_seen_by(self, member: Member) -> frozenset[str] | None:
        """The agents whose knowledge a member may see. None is everyone."""
        sharing = self.settings().sharing
        if sharing == "role":
            return frozenset(name for name, other in self.roster.everyone.items() if other.role == member.role)
        return None if sharing == "team" else frozenset([member.name])


def lesson_event(change: LessonChange, owner: str | None) -> LessonChanged:
    return LessonChanged(lesson=change.id, lesson_kind=change.kind, owner=owner, change=change.change, text=change.text)
