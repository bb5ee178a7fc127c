"""What a session is told: at its start the role prompt, `AGENTS.md` and the skills, and later what has changed."""

from collections.abc import Iterable
from dataclasses import dataclass

from factory.memory.files.rules import bullets_in
from factory.memory.files.skills import SkillFile, path_for
from factory.sessions.roster import Member, Roster
from factory.sessions.session import Session
from factory.sessions.team_memory import TeamMemory
from factory.settings import CurrentSettings
from factory.transcript.messages import ContextRef, Message, Part
from factory.transcript.prompts import Prompts
from factory.world.log import EventLog
from factory.world.workspace import Workspace


@dataclass
class SystemPrompt:
    member: Member
    roster: Roster
    prompts: Prompts
    memory: TeamMemory
    workspace: Workspace
    settings: CurrentSettings
    log: EventLog

    def parts(self, session: Session, *, with_memory: bool = True) -> list[Part]:
        parts: list[Part] = [self.prompts.system(self.member, self.roster.active.values(), forum=self.settings().forum)]
        if with_memory:
            briefing = session.briefing = self.memory.briefing_for(self.member)
            self._show(briefing.skills)
            parts.append(self.prompts.context("memory", rules=briefing.rules.strip(), skills=briefing.skills))
        return parts

    def lessons_for(self, session: Session) -> list[ContextRef]:
        """What has changed in memory since an open session was last told, for the message before its next mail."""
        if self.settings().lesson_delivery == "at-start" or len(session.messages) == 1:
            return []
        changes = self._changes_for(session)
        # A replay has no learner, so only the record knows what had been learned by now.
        if recorded := self.log.past.messages.get((session.name, len(session.messages) + 1)):
            parts = Message.from_json(recorded.message).parts
            return [part for part in parts if isinstance(part, ContextRef) and part.kind in ("retired", "lessons")]
        return changes

    def _changes_for(self, session: Session) -> list[ContextRef]:
        old, new = session.briefing, self.memory.briefing_for(self.member)
        session.briefing = new
        self._show(new.skills)
        old_rules, new_rules = bullets_in(old.rules), bullets_in(new.rules)
        # A skill that has only gained evidence teaches the same lesson, and is no news.
        old_skills, new_skills = ({s.name: (s.description, s.lesson) for s in each.skills} for each in (old, new))
        retired = [r for r in old_rules if r not in new_rules], [name for name in old_skills if name not in new_skills]
        changed = [skill for skill in new.skills if old_skills.get(skill.name) != new_skills[skill.name]]
        news = {"retired": retired, "lessons": ([r for r in new_rules if r not in old_rules], changed)}
        return [self.prompts.context(kind, rules=r, skills=s) for kind, (r, s) in news.items() if r or s]

    def _show(self, skills: Iterable[SkillFile]) -> None:
        for skill in skills:
            self.workspace.show(path_for(skill.name), skill.markdown)
