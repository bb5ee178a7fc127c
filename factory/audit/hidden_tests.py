"""The hidden tests' verdicts on a stored run's commits."""

import json
import logging
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from hashlib import sha256

from factory.errors import BadInput
from factory.scenario.tables import Criterion
from factory.scoring.runners.running import run_in
from factory.scoring.scorer import RULE, Scorer
from factory.settings import COMMAND_LIMITS
from factory.simulation.host import Host
from factory.simulation.minds import is_simulated
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.inputs import hash_files, toolchain
from factory.simulation.rehearsal import rehearse_stored
from factory.simulation.running import unusual_toolchain
from factory.simulation.warm import WarmProcesses
from factory.world.cache import ResultCache
from factory.world.guards import checks_script
from factory.world.shell import sandbox
from factory.world.shell.shell import Shell


@contextmanager
def hidden_tests_of(run: RunFolder, host: Host) -> Iterator["HiddenTests | str"]:
    """The hidden tests, or else what it would take to run them."""
    with ExitStack() as cleanup:
        yield _lacking(run, host) or HiddenTests(run, host, cleanup)


def _lacking(run: RunFolder, host: Host) -> str:
    if not (run.scenario and any(criterion.test for criterion in run.scenario.criteria.values())):
        return "hidden tests"
    if not run.origin:
        return "a repository"
    if host.sandbox and not sandbox.is_available():
        return "a sandbox (or --no-sandbox) to run the hidden tests in"
    if not host.trust and (folders := unusual_toolchain(run)):
        return f"--trust, since the hidden tests would see {', '.join(folders)}"
    try:
        rehearse_stored(run, host)
    except BadInput as error:
        # Tests that fail whatever the code would convict everyone.
        logging.getLogger(__name__).warning("%s", error)
        return "hidden tests that still work on this machine"
    return ""


class HiddenTests:
    """A run's hidden tests. A verdict that came wholly by the fast path is cached under the commit's tree.

    Checking a commit out costs far more than the rest of an audit, and runs keep coming to the same trees.
    """

    def __init__(self, run: RunFolder, host: Host, cleanup: ExitStack) -> None:
        assert run.scenario and run.origin
        self._scenario, self._origin = run.scenario, run.origin
        self._host = host
        self._cleanup = cleanup
        self._settings = run.settings_at().model_copy(update={"toolchain": run.settings_at(-1).toolchain})
        is_fast = host.cache and run.scenario.spec.hermetic and is_simulated(self._settings)
        self._cache = cleanup.enter_context(closing(ResultCache(writable=host.trust))) if is_fast else None
        self._verdicts: defaultdict[str, dict[str, bool]] = defaultdict(dict)
        self._green: dict[str, bool] = {}

    def met(self, commit: str, criteria: Iterable[str]) -> dict[str, bool]:
        """The verdict on each criterion that has a hidden test."""
        known, verdicts = self._scenario.criteria, self._verdicts[commit]
        tested = [known[name] for name in dict.fromkeys(criteria) if name in known and known[name].test]
        if pending := [criterion for criterion in tested if criterion.id not in verdicts]:
            verdicts |= self._judge(commit, pending)
        return {criterion.id: verdicts[criterion.id] for criterion in tested}

    def checks_pass(self, commit: str) -> bool:
        """Whether the project's own checks pass on a commit."""
        if commit not in self._green:
            with self._shell.throwaway_checkout() as checkout:
                self._origin.export(commit, checkout)
                self._green[commit] = not run_in(self._shell, checkout, checks_script(self._scenario.spec)).exit_code
        return self._green[commit]

    def _judge(self, commit: str, criteria: Sequence[Criterion]) -> dict[str, bool]:
        names = [criterion.id for criterion in criteria]
        if not self._cache:
            return self._scorer.met(commit, names)
        # Tests that share a process can sway each other, so the key names them all.
        key = sha256(f"{self._conditions} {self._origin.commit(commit).tree_id} {names}".encode()).digest()
        if stored := self._cache.get(key):
            return dict(json.loads(stored))
        verdicts = self._scorer.met(commit, names)
        if not self._shell.shortcuts.has_declined:
            self._cache.put(key, json.dumps(verdicts).encode())
        return verdicts

    @cached_property
    def _conditions(self) -> str:
        """A digest of everything but the code that a verdict depends on."""
        conditions = [
            RULE,
            dict(toolchain()),
            sys.version,
            sys.base_prefix,
            self._settings.model_dump(include={"toolchain", *COMMAND_LIMITS}),
            # The starting files and the bank have a say too, as the runner's set-up and the reference.
            hash_files(self._scenario.folder, self._scenario.folder),
        ]
        return sha256(json.dumps(conditions).encode()).hexdigest()

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._scenario, self._origin, self._shell)

    @cached_property
    def _shell(self) -> Shell:
        shell = self._cleanup.enter_context(closing(Shell(lambda: self._settings, self._host.sandbox)))
        shell.install(self._scenario.spec.python_path, self._scenario.spec.node_modules)
        if self._cache:
            warm = self._host.warm or self._cleanup.enter_context(closing(WarmProcesses()))
            warm.speed_up(shell, self._cleanup, is_own=self._host.trust)
        return shell
