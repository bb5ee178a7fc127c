"""Makes trials on a Dask cluster, whose workers need no shared disk."""

import shutil
import tarfile
import threading
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from factory.errors import BadInput, Interrupted
from factory.experiments.execute.pools import Job, Making, make, own_worker
from factory.experiments.plan.trial import Measured, Permissions, Trial
from factory.extras import how_to_install

CONNECT_SECONDS = 10
WAIT_FOR_A_WORKER_SECONDS = 120

# A run is not safe beside another in the same process, and a Dask worker has threads.
_one_at_a_time = threading.Lock()


def on_a_cluster(jobs: Iterable[Job], staged: Path, permissions: Permissions, address: str) -> Making:
    """The inputs go out as one archive, and each kept run comes back as one. Dask repeats a lost worker's trials."""
    try:
        import distributed
    except ImportError:
        raise BadInput(f"--scheduler needs Dask: {how_to_install('cluster')}") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"--scheduler {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_A_WORKER_SECONDS)
        except TimeoutError:
            raise BadInput(f"--scheduler {address}: no worker joined in {WAIT_FOR_A_WORKER_SECONDS} s") from None
        # As a task's result, unlike scattered data, it outlives the worker that holds it.
        parcel = client.submit(bytes, _pack(staged))
        try:
            yield from _gather(
                iter(jobs),
                lambda trial: client.submit(_make_remotely, trial, parcel, permissions, pure=False),
                lambda: 2 * max(sum(client.nthreads().values()), 1),
            )
        except (OSError, distributed.CancelledError) as error:
            raise Interrupted(f"the cluster at {address} was lost: {error}") from None


def _gather(waiting: Iterator[Job], submit: Callable[[Trial], Any], room: Callable[[], int]) -> Making:
    import distributed

    running: dict[Any, Job] = {}
    while True:
        running |= {submit(job[0]): job for job in islice(waiting, max(room() - len(running), 0))}
        if not running:
            return
        with next(iter(running)).client.as_current():
            done = distributed.wait(list(running), return_when="FIRST_COMPLETED").done
        for future in done:
            trial, folder = running.pop(future)
            if future.status == "error":
                error = future.exception()
                yield Measured(key=trial.key, outcome="error", reason=f"{type(error).__name__}: {error}")
                continue
            measured, packed = future.result()
            shutil.rmtree(folder, ignore_errors=True)
            if packed:
                _unpack(packed, folder)
            yield measured


def _make_remotely(trial: Trial, parcel: bytes, permissions: Permissions) -> tuple[Measured, bytes]:
    with _one_at_a_time:
        worker = own_worker()
        staged, folder = worker.scratch / sha256(parcel).hexdigest()[:12], worker.scratch / "run"
        if not staged.exists():
            _unpack(parcel, staged)
        try:
            return make(worker, trial, staged, folder, permissions), _pack(folder) if folder.exists() else b""
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _pack(folder: Path) -> bytes:
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, ".")
    return packed.getvalue()


def _unpack(packed: bytes, folder: Path) -> None:
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        if hasattr(tarfile, "data_filter"):
            archive.extractall(folder, filter="data")
            return
        # Python has no filters before 3.11.4.
        for member in archive:
            paths = (folder / member.name, (folder / member.name).parent / member.linkname)
            if member.isdev() or member.islnk() or not all(p.resolve().is_relative_to(folder.resolve()) for p in paths):
                raise BadInput(f"{member.name}: leads outside the folder that it was sent in")
            archive.extract(member, folder)
