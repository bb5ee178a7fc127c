"""A warm Python to fork commands from. It has a sandbox and a folder of its own, so it can serve many runs.

It takes the sandbox even for a run that does without: starting it is paid for once, and its /tmp is in memory.
"""

import json
import select
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from factory.settings import default_settings
from factory.world.files import Changes, Snapshot, WorkingFiles
from factory.world.scratch import quick_folder
from factory.world.shell import sandbox
from factory.world.shell.command import Scope
from factory.world.shell.shell import MAX_OUTPUT_BYTES, ROOT, Shell
from factory.world.shell.watch import LOOK_SECONDS

# Stands for the working folder in an output, so that one agent's result serves another.
HERE = "\0here\0"
# The interpreter's cache of compiled files never sees what a fork uses, so it would drop the unchanged ones first.
# They are named again after this many others.
RENEW_AFTER_SOURCES = 128


@dataclass(frozen=True)
class Effect:
    exit_code: int
    output: str
    changes: Changes


class WarmPython:
    def __init__(self) -> None:
        settings = default_settings()
        self._shell = Shell(lambda: settings, sandbox.is_available())
        self._scratch = quick_folder()
        home = Path(self._scratch.name).resolve() / "warm"
        self._work = WorkingFiles(home / "work")
        self._work.folder.mkdir(parents=True)
        self._output = home / "output"
        self._scope = Scope(home.parent, home, home)
        self._preloaded: set[str] = set()
        self._sources_since_renewal = 0
        program = Path(__file__).with_name("zygote.py").read_text(encoding="utf-8")
        self._process = subprocess.Popen(
            self._shell.command_line(["python3", "-c", program], self._scope),
            cwd=home,
            env=self._shell.environment(self._scope),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
            umask=0o022,
        )

    def compute(self, arguments: list[str], files: Snapshot) -> Effect | None:
        """A command's effect, from a fork. None whenever a fresh interpreter might have done otherwise."""
        assert self._process.stdout
        try:
            self._preloaded = self._preloaded or set(json.loads(self._process.stdout.readline())) - {"__main__"}
            shadows = not self._preloaded.isdisjoint(_importable(arguments, files))
            left_over = self._work.snapshot()
            if left_over is None or shadows or (arguments[0] != "-m" and arguments[0] not in files):
                return None
            self._work.change(changes := Changes.between(left_over, files))
            self._work.forget()
            request = {
                "arguments": arguments,
                "seconds": self._shell.settings().command_timeout_seconds,
                "sources": self._to_compile(files, changes),
            }
            exit_code = self._exit_code_of(json.dumps(request))
            after, output = self._work.snapshot(), self._take_output()
        except (OSError, ValueError):
            return None
        if exit_code < 0 or after is None or output is None:
            return None
        return Effect(exit_code, output, Changes.between(files, after))

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:  # closes the pipes and reaps it
            pass
        self._shell.close()
        self._scratch.cleanup()

    def _exit_code_of(self, request: str) -> int:
        """A fork that exceeds a bound ends this interpreter, and leaves all later commands to the shell."""
        assert self._process.stdin and self._process.stdout
        watch, answer = self._shell.watch(self._scope, lambda: [self._process.pid]), select.poll()
        answer.register(self._process.stdout, select.POLLIN)
        print(request, file=self._process.stdin, flush=True)
        while not answer.poll(LOOK_SECONDS * 1000):
            if excess := watch.excess():
                self._process.kill()
                raise ChildProcessError(excess)
        return int(self._process.stdout.readline())

    def _to_compile(self, files: Snapshot, changes: Changes) -> list[str]:
        sources = [path for path in changes.written if path.endswith(".py")]
        self._sources_since_renewal += len(sources)
        if self._sources_since_renewal < RENEW_AFTER_SOURCES:
            return sources
        self._sources_since_renewal = 0
        return [path for path in files if path.endswith(".py")]

    def _take_output(self) -> str | None:
        file = self._output
        try:
            if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_OUTPUT_BYTES:
                return None
            text = self._shell.tidy(file.read_bytes().decode(errors="replace"), self._scope)
        finally:
            file.unlink()
        return text.replace(f"{ROOT}/warm/work", HERE)


def _importable(arguments: list[str], files: Snapshot) -> set[str]:
    """The modules among the files that a fresh interpreter would find ahead of the standard library's.

    A script may put the working folder on its path, as the reporter of hidden tests does.
    """
    folders = ("", "" if arguments[0] == "-m" else arguments[0].rpartition("/")[0])
    return {
        name.removesuffix(".py") for parent, _, name in (path.rpartition("/") for path in files) if parent in folders
    }
