"""How a run of the checks ended, also where a pipe or a later command hid its exit code."""

import re
from collections.abc import Sequence
from itertools import pairwise

from factory.audit.steps import command_in
from factory.learner.outputs import is_tally, parse_output
from factory.scenario.tables import Hazard
from factory.transcript.failures import failing_tests
from factory.transcript.pipelines import pipelines_of
from factory.world import events as e

_GITS_LINES = re.compile(r"(?m)^(?:error|fatal|remote|hint| !):? .*")


def has_failed(tool: e.ToolRan, hazards: Sequence[Hazard]) -> bool:
    """Whether a call that ran checks showed one of them failing."""
    pipelines = pipelines_of(command_in(tool))
    is_one_chain = all(later.joint == "&&" for later in pipelines[1:]) and not any(p.is_filtered for p in pipelines)
    if is_one_chain and not tool.failed:
        return False
    if tool.failed and not any(pipeline.main.git or pipeline.effect == "look" for pipeline in pipelines):
        return True
    is_trapped = any(hazard.is_shown_in(tool.output) for hazard in hazards)
    own = _GITS_LINES.sub("", tool.output) if any(pipeline.main.git for pipeline in pipelines) else tool.output
    prints_a_file = any(pipeline.main.words[0] in ("cat", "grep") for pipeline in pipelines)
    reads_so = not (tool.failed or prints_a_file) and parse_output(own).reads_as_failure
    return is_trapped or has_failing_tests(tool) or reads_so


def hides_a_result(tool: e.ToolRan) -> bool:
    """Whether a `;` throws away the exit code of a command that prints no tally of tests."""
    pairs = pairwise(pipelines_of(command_in(tool)))
    return any(
        after.joint == ";" and one.effect == "run" and not (one.main.tests or one.main.git) for one, after in pairs
    )


def has_failing_tests(tool: e.ToolRan) -> bool:
    return is_tally(tool.output) or bool(failing_tests(tool.output))
