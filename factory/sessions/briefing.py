"""What a session starts with: its role prompt, `AGENTS.md`, and the names and descriptions of its skills."""

from factory.sessions.desk import Desk
from factory.transcript.messages import Part, Text


def system_parts(desk: Desk, *, with_memory: bool = True) -> list[Part]:
    frame, member = desk.frame, desk.member
    roster = frame.prompts.render("roster", roster=frame.roster.values())
    parts: list[Part] = [Text(frame.prompts.render("system", member=member, roster=roster))]
    if with_memory:
        briefing = frame.memory.briefing(frame.owners_seen_by(member))
        for skill in briefing.skills:
            desk.workspace.show(f"skills/{skill.name}/SKILL.md", skill.markdown)
        parts.append(frame.prompts.context("memory", rules=briefing.rules.strip(), skills=briefing.skills))
    return parts
