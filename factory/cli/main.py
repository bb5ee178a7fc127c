"""The `factory` command. Only the module of the command that was asked for is imported."""

import argparse
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from factory.cli.terminal.output import complain
from factory.errors import BadInput, Interrupted, unknown

COMMANDS = {
    "demo": "run the three session shapes on one scenario and compare them",
    "run": "run a team through a scenario",
    "resume": "finish a run that was cut short",
    "watch": "follow a live run, or print a finished one",
    "runs": "list past runs",
    "mail": "write to an agent in a live run, as the customer",
    "audit": "find a run's errors from ground truth",
    "why": "show what an agent had in context at a finding",
    "replay": "execute a run again from its recorded replies and compare",
    "fork": "keep a run's past and change its future",
    "diff": "show where two runs part and what came of it",
    "import": "make a run from outside sessions, mail and a repository",
    "export": "write a run's sessions as ATIF trajectories",
    "experiment": "compare settings over many seeds, with intervals",
    "report": "write pages for a run, an experiment or a memory",
    "learn": "read sessions into a memory",
    "recall": "look something up in a memory",
    "memory": "inspect, export, serve or correct a memory",
    "scenario": "write and check scenarios",
    "calibrate": "say what your own sessions cost, and fit a profile to them",
    "scorecard": "set the simulated mind's predictions beside published results",
    "probe": "measure a mind and write its profile",
    "serve-mind": "serve the simulated mind as an OpenAI-compatible model",
    "doctor": "say what this machine lacks and how to get it",
}
_STORE_THEIR_ARGUMENTS = ("run", "fork", "mail", "import", "scenario")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(f"warning: {record.getMessage()}")


def main(argv: Sequence[str] | None = None) -> int:
    """Exits 0 when done, 1 when the thing checked does not hold, and 2 on bad input."""
    # `kill` then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("factory").handlers = [_Warnings()]
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except BadInput as error:
        complain(str(error))
        return 2
    except Interrupted as error:
        complain(str(error))
        return 130 if error.by_user else 2
    except KeyboardInterrupt:
        complain("interrupted")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 2
    except Exception as error:
        from factory.extensions import fault_in_users_code

        if not (fault := fault_in_users_code(error)):
            raise
        complain("\n".join([fault, *getattr(error, "__notes__", ())]))
        return 2


def _dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help"):
        listing = "\n".join(f"  {name:<12}{purpose}" for name, purpose in COMMANDS.items())
        print(f"usage: factory COMMAND [--help]\n\nA laboratory for teams of coding agents.\n\n{listing}")
        return 0
    if argv[0] == "--version":
        from importlib.metadata import version

        print(f"factory {version('factory-sim')}")
        return 0
    name, *rest = argv
    if name in _STORE_THEIR_ARGUMENTS and (garbled := list(filter(_UNDECODED_BYTE.search, rest))):
        raise BadInput(f"the argument {garbled[0]!r} is not UTF-8 text")
    if name not in COMMANDS:
        raise BadInput(unknown("command", name, COMMANDS))
    command = import_module(f"factory.cli.commands.{'import_run' if name == 'import' else name.replace('-', '_')}")
    parser = argparse.ArgumentParser(prog=f"factory {name}", description=COMMANDS[name].capitalize() + ".")
    command.add_arguments(parser)
    # A command with subcommands cannot take its options and arguments in any order.
    parse = parser.parse_args if name in ("memory", "scenario") else parser.parse_intermixed_args
    return int(command.main(parse(rest)))
