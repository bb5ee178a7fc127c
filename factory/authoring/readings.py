"""How the simulated mind reads a scenario's own rules, skills and prompts."""

from collections.abc import Iterator
from dataclasses import dataclass

from factory.english.habits import habit_names, is_for_no_habit, unknown_habits
from factory.errors import unknown
from factory.scenario.scenario import Scenario
from factory.simulation.record.unread import Given, given_by_scenario


@dataclass(frozen=True)
class Reading:
    source: str
    # A rule's text, or a skill's name.
    text: str
    # What the mind will do, in words. Empty if it cannot act on this.
    read_as: str
    error: str = ""


def readings_of(scenario: Scenario) -> Iterator[Reading]:
    return (_reading(source, given) for source, given in given_by_scenario(scenario))


def _reading(source: str, given: Given) -> Reading:
    guidance = given.guidance
    effects = [f"{'keep' if is_asked else 'drop'} the habit {name}" for name, is_asked in guidance.habits.items()]
    if guidance.commands and guidance.moments:
        effects.append(f"run {', '.join(f'`{c}`' for c in guidance.commands)} {' and '.join(guidance.moments)}")
    effects += [f"the customer's preference on {name}" for name in guidance.preferences]
    if not effects and is_for_no_habit(given.name):
        effects = ["no habit, as it says"]
    errors = [unknown("habit", name, habit_names()) for name in unknown_habits(given.name)]
    return Reading(source, given.name, "; ".join(effects), " ".join(errors))
