"""Says why a project's tests do not run in the sandbox, in the runner's own words, and what to do about it."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from factory.world.shell.command import Outcome
from factory.world.shell.limit_notes import setting_behind
from factory.world.shell.shell import TIMED_OUT

SHOWN_LINES = 25

_NO_MODULE = re.compile(r"No module named '?([\w.]*\w)")
_NO_PROGRAM = re.compile(r"([\w./+-]+): (?:command not found|not found|No such file or directory)")
_NO_PACKAGE = re.compile("Cannot find (?:module|package)|not found|EAI_AGAIN")
_NO_NETWORK = re.compile(
    r"(?i)resolve host|name resolution|network is unreachable|EAI_AGAIN|dial tcp|no matching package"
)


class Options(NamedTuple):
    """How the user gives each of these, to the command that has the advice."""

    timeout: str = "--timeout"
    toolchain: str = "--toolchain "
    command: str = "--test"


def diagnosis(command: str, outcome: Outcome, advice: Sequence[str]) -> str:
    lines = outcome.output.strip().split("\n")
    # The cause is often far above the summary.
    causes = [line for line in lines[:-SHOWN_LINES] if re.search(r"(?i)\berror\b.*:|\wError\b", line)]
    shown = [*list(dict.fromkeys(causes))[:3], "..."] if len(lines) > SHOWN_LINES else []
    words = "\n".join(f"  {line[:200]}" for line in [*shown, *lines[-SHOWN_LINES:]]) if any(lines) else "  (nothing)"
    return "\n".join([f"`{command}` exited with {outcome.exit_code}:", "", words, "", *advice])


def missing_modules(output: str) -> str:
    return ", ".join(dict.fromkeys(_NO_MODULE.findall(output)))


def advice_on(outcome: Outcome, environment: str, npm_project: Path | None, options: Options) -> Iterator[str]:
    limit = setting_behind(outcome.output)
    if outcome.exit_code == TIMED_OUT and limit not in ("", "command_timeout_seconds"):
        yield f"It ran into the setting {limit}. Raise that, or give a command that needs less."
    elif outcome.exit_code == TIMED_OUT:
        yield f"It ran into a limit. Give a longer {options.timeout}, or a command that runs fewer tests."
    if modules := missing_modules(outcome.output):
        if environment not in ("", sys.prefix):
            yield f"Python did not find {modules}. Install what the tests need into {environment}."
        else:
            yield (
                f"Python did not find {modules}, and the project has no virtual environment of its own. Activate one "
                f"in which `pip install -e .` and the tests' needs are installed, or give {options.toolchain}DIR."
            )
        yield f"If the project's build makes that module, put that step in {options.command}: no built files are there."
    for program in dict.fromkeys(_NO_PROGRAM.findall(outcome.output)) if outcome.exit_code in (2, 127) else ():
        if (found := shutil.which(program)) and Path(found).parent.name == "bin":
            option = f"{options.toolchain}{Path(found).parent.parent}"
            yield f"The tests cannot see {found}. Give {option}, if it has no secrets."
        else:
            yield f"There is no {program}. Install it, and if it is outside /usr, give {options.toolchain}DIR."
    if npm_project and _NO_PACKAGE.search(outcome.output):
        yield f"Run `npm install` in {npm_project}. The tests use the node_modules that is there."
    if _NO_NETWORK.search(outcome.output):
        yield "The tests have no network, so they can download nothing. Install or vendor their dependencies first."
