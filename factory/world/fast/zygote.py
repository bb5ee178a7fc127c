"""The warm interpreter's own program. It runs in the sandbox, with nothing of this package in reach.

For each request on stdin it forks, and the child does what `python3 ARGUMENTS` would have done.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import sys
import types
import warnings
from contextlib import suppress
from functools import lru_cache
from importlib import _bootstrap_external as importing

# Loading these is most of what a short test run costs.
PRELOADED = (
    "unittest",
    "unittest.mock",
    "tempfile",
    "datetime",
    "importlib",
    "zlib",
    "csv",
    "decimal",
    "locale",
    "encodings.unicode_escape",
    "__future__",
)


# The import system is given this in place of `compile`. It is written in C, so it adds no frame to a traceback.
compile_once = lru_cache(maxsize=512)(compile)


def serve() -> None:
    vars(importing)["compile"] = compile_once
    for name in PRELOADED:
        __import__(name)
    rehearse()
    gc.collect()
    gc.freeze()
    print(json.dumps(sorted({name.partition(".")[0] for name in sys.modules})), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        for path in request["sources"]:
            compile_ahead(os.path.abspath(f"work/{path}"))
        if (child := os.fork()) == 0:
            become(request["arguments"], request["seconds"])
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        print(exit_code, flush=True)


def rehearse() -> None:
    """Runs two tests of its own, so that no child has to compile the patterns that unittest and argparse use."""
    import unittest

    cases = {"test_passes": lambda test: None, "test_fails": lambda test: test.assertEqual("a", "b")}
    module = types.ModuleType("rehearsal")
    vars(module)["Tests"] = type("Tests", (unittest.TestCase,), cases)
    for names in ([], ["Tests"]):
        unittest.main(module, argv=["rehearsal", *names], testLoader=unittest.TestLoader(), exit=False)


def compile_ahead(path: str) -> None:
    """Compiles a file for every later child. One that draws an error or a warning is left for the child."""
    with suppress(Exception), warnings.catch_warnings(action="error"), open(path, "rb") as file:
        compile_once(file.read(), path, "exec", dont_inherit=True, optimize=-1)


def become(arguments: list[str], seconds: float) -> None:
    exit_code: object = 1
    try:
        os.setpgid(0, 0)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open("output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND), 1)
        os.dup2(1, 2)
        os.chdir("work")
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        try:
            if arguments[0] == "-m":
                sys.argv, sys.path[0] = ["-m", *arguments[2:]], os.getcwd()
                runpy._run_module_as_main(arguments[1])  # type: ignore[attr-defined]
            else:
                main.__file__ = script = os.path.abspath(arguments[0])
                sys.argv, sys.path[0] = arguments, os.path.dirname(script)
                with open(script, "rb") as file:
                    code = compile_once(file.read(), script, "exec", dont_inherit=True, optimize=-1)
                try:
                    exec(code, vars(main))
                finally:
                    sys.stdout.flush()  # Python does so after a script, and not after a module
            exit_code = 0
        except SystemExit as leaving:
            exit_code = leaving.code or 0
        except BaseException as error:
            # The first frame is this function's, which a fresh interpreter would not have had.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            sys.excepthook(type(error), error, error.__traceback__)
        if not isinstance(exit_code, int):
            print(exit_code, file=sys.stderr)
        atexit._run_exitfuncs()
        vars(main).clear()  # closes the files that the script left open
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(exit_code & 0xFF if isinstance(exit_code, int) else 1)


if __name__ == "__main__":
    serve()
