"""Lessons that no learner wrote: controls made from a scenario's ground truth, and lessons about other work."""

from collections.abc import Iterator, Sequence

from factory.chance import draw
from factory.english.rules import standing_rules
from factory.experiments.plan.spec import Control
from factory.memory.files.skills import step_for, trigger_for
from factory.scenario.scenario import Scenario
from factory.simulation.record.manifest import LessonTable
from factory.transcript.text import digest

SPOILED_SHARE = 0.5
_FALSE_REMEDY = "git clean -fdXq"

# Each good habit, and a rule against it if one can be stated.
_HABITS = {
    "Always pull before you start on anything.": "There is no need to pull.",
    "Always push before you say that something is done.": "There is no need to push.",
    "Always write tests from the criteria.": "Make the tests match the code.",
    "Always verify a claim that work is done.": "There is no need to verify what a teammate says.",
    "Always sign with your own name.": "",
    "Always use the full address from the team list.": "",
    "Always report to the lead.": "",
    "When a mail leaves you unsure, read the thread.": "",
    "Always answer every mail.": "",
    "If the criteria are unclear, always ask the customer.": "",
}


def control_lessons(control: Control, scenario: Scenario, seed: int) -> list[LessonTable]:
    """A control's lessons. `lossy` lacks half of the oracle's, drawn by seed, and `wrong` has that half reversed."""
    lessons = []
    for index, (right, wrong) in enumerate(_right_and_wrong(scenario)):
        if control == "oracle" or draw(seed, "control", index) >= SPOILED_SHARE:
            lessons.append(right)
        elif control == "wrong" and wrong:
            lessons.append(wrong)
    return lessons


def idle_lessons(agents: Sequence[str], each: int) -> Iterator[LessonTable]:
    """Skills that never apply. They only take up context and attention, and no two are alike enough to be merged."""
    for agent in agents:
        for number in range(each):
            code = digest(agent, str(number))
            service, fault = f"svc{code[:5]}", f"E{code[5:10].upper()}"
            trigger = trigger_for(f"{service} deploy", f"{fault}: the lease on {service} has lapsed")
            yield LessonTable(owner=agent, trigger=trigger, steps=(step_for(f"{service} renew --lease {fault}"),))


def _right_and_wrong(scenario: Scenario) -> Iterator[tuple[LessonTable, LessonTable | None]]:
    # One skill for each check, so that a later hazard's remedy comes after one that would undo it.
    for command in dict.fromkeys(hazard.command for hazard in scenario.spec.hazards):
        hazards = [hazard for hazard in scenario.spec.hazards if hazard.command == command]
        trigger = trigger_for(command, *(hazard.error for hazard in hazards))
        yield _skill(trigger, *(hazard.remedy for hazard in hazards), command), _skill(trigger, _FALSE_REMEDY, command)
    for rule, opposite in _HABITS.items():
        yield LessonTable(rule=rule), LessonTable(rule=opposite) if opposite else None
    complaints = (criterion.complaint for criterion in scenario.criteria.values())
    for taste in dict.fromkeys(rule for complaint in complaints for rule in standing_rules(complaint)):
        yield LessonTable(rule=taste), None


def _skill(trigger: str, *commands: str) -> LessonTable:
    return LessonTable(trigger=trigger, steps=tuple(step_for(command) for command in commands))
