"""Runs commands with a fixed environment and limits on what they use, in the sandbox if there is one."""

import os
import re
import resource
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from factory.settings import CurrentSettings
from factory.world import host_failures
from factory.world.git.program import git_program
from factory.world.git.push_relay import PushRelay
from factory.world.shell import limit_notes, sandbox
from factory.world.shell.command import Outcome, Scope, in_bash
from factory.world.shell.disk_use import DiskUse
from factory.world.shell.locales import utf8_locale
from factory.world.shell.normalise import normalise
from factory.world.shell.project_python import ProjectPython
from factory.world.shell.sandbox import Mount
from factory.world.shell.shortcuts import Shortcuts
from factory.world.shell.watch import LOOK_SECONDS, Watch

# Where commands, and so minds, believe that the run's folder is.
ROOT = "/factory"
PYTHON = f"{ROOT}/python"
RELAY = f"{ROOT}/door"
# Node looks for packages in every folder above a file.
NODE_MODULES = f"{ROOT}/node_modules"
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
# The exit code of a command that was stopped at any limit, as `timeout` has it.
TIMED_OUT = 124


class Shell:
    def __init__(self, settings: CurrentSettings, sandboxed: bool) -> None:
        toolchain = settings().toolchain
        self.settings = settings
        self.sandboxed = sandboxed
        self.shortcuts = Shortcuts()
        self.scratch = Path(tempfile.mkdtemp(prefix="factory-")).resolve()
        # `python3` is the interpreter that the manifest names, without this process's packages.
        python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
        self._python = python
        self.project_python: ProjectPython | None = None
        self._node_modules: Path | None = None
        self._disk_use: dict[Path, DiskUse] = {}
        programs = self.scratch / "bin"
        programs.mkdir()
        git = Path(git_program()).resolve()
        for name, program in (("python", python), ("python3", python), ("git", git)):
            (programs / name).symlink_to(program)
        self._prefix = Path(sys.base_prefix).resolve()
        installed = [self._prefix, git.parent.parent, *map(Path, toolchain)]
        # A virtual environment's interpreter is a link to one that is installed elsewhere.
        linked = [Path(folder, "bin/python") for folder in toolchain]
        installed += [link.resolve().parent.parent for link in linked if link.exists()]
        self._mounts = [Mount(p, str(p)) for p in installed if not p.is_relative_to("/usr") and p != Path("/")]
        self._mounts.append(Mount(programs, f"{ROOT}/bin"))
        own = f"{ROOT}/bin" if sandboxed else str(programs)
        self._path = ":".join([*(f"{folder}/bin" for folder in toolchain), own, "/usr/local/bin:/usr/bin:/bin"])

    def install(self, python_path: Sequence[str], node_modules: str) -> None:
        """Lets Python find the project in these folders of wherever a command runs, and Node its packages."""
        toolchain = self.settings().toolchain
        if python_path or node_modules:
            # Real projects' tests start servers of their own. The sandbox has a loopback, but no name for it.
            (self.scratch / "hosts").write_text("127.0.0.1 localhost\n")
            self._mounts.append(Mount(self.scratch / "hosts", "/etc/hosts"))
        if python_path:
            self.project_python = ProjectPython(python_path, toolchain, self._python, self.scratch / "python")
        # The scenario only asks for them. What may be seen is for the toolchain to say.
        if node_modules and (found := [Path(f) for f in toolchain if Path(f).name == "node_modules"]):
            self._node_modules = found[0]
            self._mounts.append(Mount(found[0], NODE_MODULES))
            self._path = f"{found[0]}/.bin:{self._path}" if not self.sandboxed else f"{NODE_MODULES}/.bin:{self._path}"

    def run(
        self,
        command: Sequence[str],
        scope: Scope,
        environment: Mapping[str, str] | None = None,
        relay: PushRelay | None = None,
    ) -> Outcome:
        """Raises `HostFailure` where the outcome would be this machine's doing, and not the command's."""
        outcome = self._run(command, scope, environment, relay)

        def can_start() -> bool:
            return self._run(in_bash("true | true"), replace(scope, folder=scope.home), None, None).exit_code == 0

        host_failures.check_command(outcome.output, outcome.exit_code, scope.root, self._memory_bytes, can_start)
        return outcome

    def _run(
        self, command: Sequence[str], scope: Scope, environment: Mapping[str, str] | None, relay: PushRelay | None
    ) -> Outcome:
        if any("\0" in argument for argument in command):
            return Outcome(126, "A command cannot hold a NUL character.")
        watch = self.watch(scope, lambda: [process.pid, *(relay.processes if relay else ())])
        try:
            process = subprocess.Popen(
                self.command_line(command, scope, relay),
                cwd="/" if self.sandboxed else scope.folder,
                env={**self.environment(scope), **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                umask=0o022,
            )
        except (OSError, UnicodeError) as error:
            host_failures.stop_if_host_failed(error)
            return Outcome(126, f"The command could not start: {getattr(error, 'strerror', error)}")
        try:
            raw, exit_code, stop = self._collect(process, relay, watch)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            with process:  # closes the pipe and reaps it
                pass
            if relay:
                relay.hang_up()
        if excess := watch.excess_at_end(was_stopped=bool(stop)):
            exit_code, stop = TIMED_OUT, stop or limit_notes.over_at_end(excess)
        return Outcome(exit_code, self.tidy(raw.decode(errors="replace") + (stop and f"\n{stop}"), scope))

    def watch(self, scope: Scope, leaders: Callable[[], Sequence[int]]) -> Watch:
        """The watch on a command that is about to start."""
        if scope.home not in self._disk_use:
            self._disk_use[scope.home] = DiskUse(scope.home)
        return Watch(self.settings(), self._disk_use[scope.home], self.sandboxed, leaders)

    def run_check(self, command: str, scope: Scope) -> Outcome:
        return self.shortcuts.outcome_of(command, scope) or self.run(in_bash(command), scope)

    @contextmanager
    def throwaway_checkout(self) -> Iterator[Path]:
        """A place for a checkout. It does not exist yet, and is gone afterwards."""
        root = Path(tempfile.mkdtemp(dir=self.shortcuts.checkouts or self.scratch))
        try:
            yield root / "checkout"
        finally:
            shutil.rmtree(root, ignore_errors=True)

    def tidy(self, output: str, scope: Scope) -> str:
        places = [(scope.root, ROOT), (self.scratch, ROOT), (self._prefix, "/usr")]
        if self.project_python:
            places.insert(0, (self.project_python.place_for(str(scope.folder)), PYTHON))
        if self._node_modules:
            places.insert(0, (self._node_modules, NODE_MODULES))
        for real, shown in places:
            # Whole paths only: a run in /r must not touch the word /repo.
            if str(real) in output:
                output = re.sub(rf"(?<![\w.-]){re.escape(str(real))}(?![\w-]|\.\w)", shown, output)
        return normalise(output)

    def command_line(self, command: Sequence[str], scope: Scope, relay: PushRelay | None = None) -> list[str]:
        kilobytes = host_failures.within_limit(resource.RLIMIT_DATA, self._memory_bytes) // 1024
        blocks = host_failures.within_limit(resource.RLIMIT_FSIZE, host_failures.MAX_FILE_BYTES) // 512
        limits = f'ulimit -d {kilobytes} 2>/dev/null; ulimit -c 0; ulimit -f {blocks}; exec "$@"'
        if self.sandboxed and (processes := self.settings().command_processes):
            # Above the watch's limit, so that it is the watch that tells the agent.
            limits = sandbox.process_limit(2 * processes + sandbox.OWN_PROCESSES) + limits
        limited = ["/bin/sh", "-c", limits, "sh", *command]
        if not self.sandboxed:
            if self._node_modules:
                scope.folder.parent.mkdir(exist_ok=True)
                with suppress(FileExistsError):
                    scope.folder.with_name("node_modules").symlink_to(self._node_modules)
            return limited
        mounts = [*self._mounts, Mount(scope.home, self.seen(scope.home, scope), writable=True)]
        mounts += [Mount(path, self.seen(path, scope)) for path in scope.read_only]
        if self.project_python:
            mounts.append(Mount(self._project_environment(self.project_python, scope), PYTHON))
        if relay:
            mounts.append(Mount(relay.folder, RELAY))
        return sandbox.wrap(limited, mounts, self.seen(scope.folder, scope))

    def environment(self, scope: Scope) -> dict[str, str]:
        path = self._path
        if self.project_python:
            place = self._project_environment(self.project_python, scope)
            path = f"{PYTHON if self.sandboxed else place}/bin:{path}"
        return {
            "PATH": path,
            "HOME": self.seen(scope.home, scope),
            **utf8_locale(),
            "TZ": "UTC",
            "TERM": "dumb",
            "NO_COLOR": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONNOUSERSITE": "1",
            # A same-size rewrite within one second would run the stale bytecode.
            "PYTHONDONTWRITEBYTECODE": "1",
            "GIT_CEILING_DIRECTORIES": self.seen(scope.root, scope),
        }

    def seen(self, path: Path, scope: Scope) -> str:
        """A real path as a command must spell it."""
        return ROOT + str(path)[len(str(scope.root)) :] if self.sandboxed else str(path)

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _project_environment(self, python: ProjectPython, scope: Scope) -> Path:
        place = python.place_for(folder := self.seen(scope.folder, scope))
        python.make(folder, PYTHON if self.sandboxed else str(place))
        return place

    @property
    def _memory_bytes(self) -> int:
        return self.settings().command_memory_megabytes * 1024**2

    def _collect(
        self, process: subprocess.Popen[bytes], relay: PushRelay | None, watch: Watch
    ) -> tuple[bytes, int, str]:
        """The output, the exit code, and what to tell the agent if the command must be stopped."""
        assert process.stdout
        pipe = process.stdout.fileno()
        limit = self.settings().command_timeout_seconds
        deadline = time.monotonic() + limit
        output, files = bytearray(), selectors.PollSelector()
        for file in (pipe, relay.bell) if relay else (pipe,):
            files.register(file, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0:
            if excess := watch.excess():
                return bytes(output), TIMED_OUT, limit_notes.stopped(excess)
            # Asked first, so that whatever it wrote before it left is seen below. A child that it left
            # in the background can hold the pipe open for ever.
            has_left = process.poll() is not None
            ready = [key.fd for key, _ in files.select(0 if has_left else min(left, LOOK_SECONDS))]
            if relay and relay.bell in ready:
                relay.answer()
            if pipe in ready and (chunk := os.read(pipe, 65_536)):
                output += chunk
                if len(output) > MAX_OUTPUT_BYTES:
                    return bytes(output[:MAX_OUTPUT_BYTES]), TIMED_OUT, limit_notes.TOO_MUCH_OUTPUT
            elif pipe in ready or has_left:
                with suppress(subprocess.TimeoutExpired):
                    code = process.wait(min(left, LOOK_SECONDS))
                    return bytes(output), code if code >= 0 else 128 - code, ""
        return bytes(output), TIMED_OUT, limit_notes.out_of_time(limit)
