"""A warm Python to fork commands from. It has a sandbox and a folder of its own, so it can serve many runs."""

import json
import subprocess
from pathlib import Path

from factory.settings import Settings
from factory.world.fast import hermetic
from factory.world.fast.hermetic import HERE, Effect, Snapshot
from factory.world.shell import MAX_OUTPUT_BYTES, ROOT, Room, Shell


class WarmPython:
    def __init__(self, sandboxed: bool) -> None:
        settings = Settings()
        self._shell = Shell(lambda: settings, sandboxed)
        home = self._shell.scratch / "warm"
        self._work = home / "work"
        self._work.mkdir(parents=True)
        self._room = Room(self._shell.scratch, home, home)
        self._files: Snapshot | None = {}
        self._preloaded: set[str] = set()
        program = Path(__file__).with_name("zygote.py").read_text(encoding="utf-8")
        self._process = subprocess.Popen(
            self._shell.command_line(["python3", "-c", program], self._room),
            cwd=home,
            env=self._shell.environment(self._room),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
            umask=0o022,
        )

    def compute(self, arguments: list[str], files: Snapshot, limit_seconds: float) -> Effect | None:
        """None whenever a fresh interpreter might have done otherwise."""
        assert self._process.stdin and self._process.stdout
        try:
            self._preloaded = self._preloaded or set(json.loads(self._process.stdout.readline())) - {"__main__"}
            shadows = not self._preloaded.isdisjoint(_importable(arguments, files))
            if self._files is None or shadows or (arguments[0] != "-m" and arguments[0] not in files):
                return None
            before, self._files = self._files, None
            hermetic.apply(self._work, *hermetic.difference(before, files))
            print(
                json.dumps({"arguments": arguments, "seconds": limit_seconds}),
                file=self._process.stdin,
                flush=True,
            )
            exit_code = int(self._process.stdout.readline())
            output = self._work.with_name("output")
            self._files = hermetic.snapshot(self._work)
            if exit_code < 0 or self._files is None or output.is_symlink() or not output.is_file():
                return None
            if output.stat().st_size > MAX_OUTPUT_BYTES:
                return None
            text = self._shell.tidy(output.read_bytes().decode(errors="replace"), self._room)
        except (OSError, ValueError):
            return None
        return Effect(exit_code, text.replace(f"{ROOT}/warm/work", HERE), *hermetic.difference(files, self._files))

    def close(self) -> None:
        self._process.kill()
        with self._process:  # closes the pipes and reaps it
            pass
        self._shell.close()


def _importable(arguments: list[str], files: Snapshot) -> set[str]:
    """The modules among the files that a fresh interpreter would find ahead of the standard library's."""
    folder = "" if arguments[0] == "-m" else arguments[0].rpartition("/")[0]
    return {
        name.removesuffix(".py") for parent, _, name in (path.rpartition("/") for path in files) if parent == folder
    }
