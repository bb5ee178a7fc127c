"""The names of the failing tests in a test runner's output. Runners list failures even when they are quiet."""

import re

from factory.world.shell import Outcome

# Stands for all of a run's failures where its output names none.
UNNAMED = "(the whole command)"

_FAILURE = re.compile(
    r"""(?mx)
      ^(?:FAIL|ERROR):\ \S+\ \(([^)\s]+)\)             # unittest
    | ^(?:FAILED|ERROR)\ ([^\s(].*?)(?:\ -\ .*)?$      # pytest
    | ^\s*not\ ok\ \d+\ (?:-\ )?([^#\n]+?)\s*$         # TAP, as from node --test
    | ^\s*✖\ (.+?)\ \([\d.]+m?s\)$                     # node --test
    | ^\s*●\ (.+?)$                                    # Jest
    | ^\s*---\ FAIL:\ (\S+)                            # go test
    | ^test\ (\S+)\ \.\.\.\ FAILED$                    # cargo test
    """
)


def failing_tests(outcome: Outcome) -> frozenset[str]:
    if outcome.exit_code == 0:
        return frozenset()
    return frozenset("".join(groups) for groups in _FAILURE.findall(outcome.output)) or frozenset([UNNAMED])
