"""Which of several runs won, and why, in a sentence."""

from collections.abc import Mapping

from factory.audit.causes import CAUSES, causes_of, chief_causes
from factory.simulation.record.folder import RunFolder
from factory.wording import dollars, duration


def who_won(runs: Mapping[str, RunFolder]) -> str:
    """The run that met most criteria and, of those, ended first, against the one that came last."""
    order = sorted(runs, key=lambda name: (-runs[name].summary.criteria_met, runs[name].summary.sim_seconds))
    first, last = order[0], order[-1]
    best, worst = runs[first].summary, runs[last].summary
    if worst.outcome == "unfinished" or best.outcome == "unfinished" or best.scenario != worst.scenario:
        return ""
    seconds = worst.sim_seconds - best.sim_seconds
    saved = (worst.dollars + worst.learner_dollars) - (best.dollars + best.learner_dollars)
    counting = ", counting the learner" if best.learner_dollars or worst.learner_dollars else ""
    ahead, behind = (causes_of(runs[name])["sim_seconds"] for name in (first, last))
    chief = chief_causes({cause: behind[cause] - ahead[cause] for cause in CAUSES})
    why = ", ".join(f"{CAUSES[cause]} ({duration(abs(amount))})" for cause, amount in chief)
    time = f"took {duration(abs(seconds))} {'less' if seconds > 0 else 'more'}, chiefly in {why}"
    cost = f"It cost {dollars(abs(saved))} {'less' if saved > 0 else 'more'}{counting}." if saved else ""
    if best.criteria_met > worst.criteria_met:
        met = f"it met {best.criteria_met} criteria against {worst.criteria_met}"
        return f"{first} beat {last}: {met}{f', and {time}' if seconds else ''}. {cost}".strip()
    return (
        f"{first} beat {last}: it {time}. {cost}".strip()
        if seconds
        else f"{first} and {last} tie in time and criteria."
    )
