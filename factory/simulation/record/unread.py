"""The rules and skills that a simulated mind is given, each with what it makes of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from factory.bundled import AGENTS
from factory.english.habits import is_for_no_habit
from factory.english.markdown import prose_in, rules_in
from factory.english.rules import standing_rules
from factory.memory.files.skills import SkillFile
from factory.memory.memory import Memory
from factory.minds.simulated import guidance
from factory.minds.simulated.guidance import Guidance
from factory.scenario.scenario import Scenario
from factory.scenario.tables import Teammate
from factory.transcript import prompts
from factory.transcript.messages import ContextRef, Message
from factory.userfiles import read_text
from factory.world.events import MessageAdded, Stamped

_NOTHING = Guidance({}, (), (), ())


@dataclass(frozen=True)
class Given:
    # A rule's text, or a skill's name.
    name: str
    guidance: Guidance

    @property
    def is_unread(self) -> bool:
        return not (self.guidance.is_understood or is_for_no_habit(self.name))


def given_rules(rules: Iterable[str], scenario: Scenario) -> Iterator[Given]:
    return (Given(rule, guidance.of_rule(rule, scenario.spec.checks, scenario.bank)) for rule in dict.fromkeys(rules))


def given_skills(skills: Iterable[SkillFile], scenario: Scenario) -> Iterator[Given]:
    spec = scenario.spec
    situations = {f"on the error {hazard.error!r}": hazard.error for hazard in spec.hazards}
    situations |= {f"at the start of {n.id}": " ".join(c.text for c in n.all_criteria) for n in spec.needs}
    for skill in skills:
        yield Given(
            skill.name, guidance.of_skill(skill.description, skill.markdown, spec.checks, scenario.bank, situations)
        )


def _given_by_prompt(teammate: Teammate, scenario: Scenario) -> Iterator[Given]:
    """The sentences that a scenario adds to a role's prompt. Only those that are worded as standing rules count."""
    bundled = AGENTS / "roles" / f"{teammate.role}.md"
    usual = prose_in(read_text(bundled)) if bundled.is_file() else []
    for sentence in (sentence for sentence in prose_in(scenario.prompt_of(teammate)) if sentence not in usual):
        yield from given_rules([sentence], scenario) if standing_rules(sentence) else [Given(sentence, _NOTHING)]


def given_by_scenario(scenario: Scenario) -> Iterator[tuple[str, Given]]:
    """A scenario's own rules, skills and prompts, each with its source."""
    if (file := scenario.folder / "AGENTS.md").is_file():
        yield from ((file.name, given) for given in given_rules(rules_in(read_text(file)), scenario))
    if (folder := scenario.folder / "skills").is_dir():
        with Memory.open(folder) as memory:
            yield from (("skill", given) for given in given_skills(memory.briefing().skills, scenario))
    for teammate in {(teammate.role, teammate.prompt): teammate for teammate in scenario.spec.team}.values():
        yield from ((f"the {teammate.role}'s prompt", given) for given in _given_by_prompt(teammate, scenario))


def unread_in(
    log: Sequence[Stamped],
    scenario: Scenario,
    simulated: Collection[Teammate],
    skills: Iterable[SkillFile],
    mails: Iterable[str],
) -> list[str]:
    """What the `simulated` agents of a run were shown and cannot act on. `mails` are those that a person sent."""
    names = {teammate.name for teammate in simulated}
    added = (Message.from_json(e.message) for e in log if isinstance(e, MessageAdded) and e.agent in names)
    parts = (part for message in added for part in message.parts if isinstance(part, ContextRef))
    memories = dict.fromkeys(part.text for part in parts if part.kind in ("memory", "lessons"))
    rules = [rule for memory in memories for rule in prompts.rules_in(memory)]
    rules += [rule for mail in mails for rule in standing_rules(mail)] if simulated else []
    shown = {name for memory in memories for name in prompts.split_at_skills(memory)[1]}
    given = [*given_rules(rules, scenario), *given_skills((s for s in skills if s.name in shown), scenario)]
    given += [each for teammate in simulated for each in _given_by_prompt(teammate, scenario)]
    return list(dict.fromkeys(each.name for each in given if each.is_unread))
