"""Finished runs, memories and experiments, for programs and notebooks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factory.api import Result
from factory.errors import BadInput
from factory.memory.memory import Memory
from factory.simulation.host import Host
from factory.simulation.record.folder import RunFolder

if TYPE_CHECKING:
    from factory.audit.audit import Audit
    from factory.memory.graph import Graph

Record = dict[str, Any]


class OpenRun:
    def __init__(self, folder: Path) -> None:
        self._run = RunFolder(folder)

    @cached_property
    def result(self) -> Result:
        return Result(**vars(self._run.summary), folder=self._run.path)

    @cached_property
    def events(self) -> list[Record]:
        """Each line of the log."""
        return [{"seq": event.seq, "t": event.t, "kind": event.kind, **vars(event)} for event in self._run.events]

    def audit(self, *, sandbox: bool = True, trust: bool = False) -> "Audit":
        from factory.audit.audit import audit

        return audit(self._run, Host(sandbox, trust=trust))


@dataclass(frozen=True)
class OpenMemory:
    """It holds nothing open between calls, so it needs no closing, and sees what other processes learn."""

    folder: Path

    def learn(self, paths: str | Path | Iterable[str | Path]) -> Record:
        """Reads runs, session files or folders of them, and returns what `learn --json` prints."""
        from factory.learner.service.worker import learn
        from factory.transcript.formats import oldest_first, session_files

        given = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]
        if not (files := oldest_first(session_files(given))):
            raise BadInput(f"no session files in {', '.join(map(str, given)) or 'an empty list'}")
        with Memory.open(self.folder, create=True) as memory:
            return asdict(learn(memory, files))

    def recall(self, query: str, top: int = 10) -> list[Record]:
        """The hits that `recall --json` prints, best first."""
        if top < 1:
            raise BadInput(f"top must be at least 1, not {top}")
        with Memory.open(self.folder) as memory:
            return [hit.to_json() for hit in memory.recall(query, top=top)]

    def graph(self) -> "Graph":
        from factory.memory.graph import graph_of

        with Memory.open(self.folder) as memory:
            return graph_of(memory.items())


@dataclass(frozen=True)
class Experiment:
    folder: Path
    answer: str
    # One flat record for each run, as in `results.csv`.
    rows: list[Record]
    # What `experiment --json` prints.
    results: Record


def open_run(folder: str | Path) -> OpenRun:
    return OpenRun(Path(folder).expanduser())


def open_memory(folder: str | Path) -> OpenMemory:
    """A folder that does not exist is made by the first `learn`."""
    return OpenMemory(Path(folder).expanduser())


def run_experiment(
    experiment: str | Path,
    *,
    seeds: int | None = None,
    workers: int | None = None,
    out: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    sweeps: Mapping[str, Sequence[Any]] | None = None,
    sandbox: bool = True,
) -> Experiment:
    """Runs a bundled experiment or a file, or goes on with the one in `out`."""
    from factory.experiments.analyse.rows import read_rows
    from factory.experiments.execute.running import Resources, run_plan
    from factory.experiments.plan.planning import Overrides, planned
    from factory.experiments.plan.trial import Permissions
    from factory.simulation.running import free_name

    if workers is not None and workers < 1:
        raise BadInput(f"workers must be at least 1, not {workers}")
    swept = {setting: list(values) for setting, values in (sweeps or {}).items()}
    overrides = Overrides({} if seeds is None else {"seeds": seeds}, dict(settings or {}), sweeps=swept)
    with planned(experiment, overrides) as plan:
        folder = Path(out).expanduser() if out else free_name(plan.name)
        results = run_plan(plan, folder, Resources(workers, permissions=Permissions(sandbox)))
    rows = [row.flat(results.metrics) for row in read_rows(folder)]
    return Experiment(folder, results.answer, rows, results.model_dump(mode="json"))
