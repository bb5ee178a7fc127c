"""Where trials are made: in this process, on the local cores, or on a Dask cluster."""

import atexit
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import cache
from hashlib import sha256
from itertools import islice
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

from factory.errors import BadInput, Interrupted
from factory.lab.experiment.staging import pack, unpack
from factory.lab.experiment.trial import Measured, Permissions, Trial, Worker

CONNECT_SECONDS = 10
WAIT_FOR_A_WORKER_SECONDS = 120

# A trial, and the folder in which its run belongs.
Job = tuple[Trial, Path]
Making = Generator[Measured, None, None]

# A run is not safe beside another in the same process, and a Dask worker has threads.
_one_at_a_time = threading.Lock()


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_this_process(jobs: Iterable[Job], staged: Path, permissions: Permissions) -> Making:
    with closing(Worker()) as worker:
        for trial, folder in jobs:
            yield worker.make(trial, staged, folder, permissions)


def on_local_cores(jobs: Iterable[Job], staged: Path, permissions: Permissions, workers: int) -> Making:
    waiting = iter(jobs)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_local_worker)
    running: set[Future[Measured]] = set()
    try:
        while True:
            for trial, folder in islice(waiting, 2 * workers - len(running)):
                running.add(pool.submit(_make_locally, trial, staged, folder, permissions))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    except BrokenProcessPool:
        raise Interrupted("a worker was killed, perhaps for want of memory") from None
    finally:
        for process in set(multiprocessing.active_children()) - others if running else ():
            process.terminate()
        pool.shutdown(cancel_futures=True)


def on_a_cluster(jobs: Iterable[Job], staged: Path, permissions: Permissions, address: str) -> Making:
    """The inputs go out as one archive, and each kept run comes back as one. Dask repeats a lost worker's trials."""
    try:
        import distributed
    except ImportError:
        raise BadInput("--scheduler needs Dask: pip install '.[cluster]'") from None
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
        parcel = client.submit(bytes, pack(staged))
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
                unpack(packed, folder)
            yield measured


@cache
def _worker() -> Worker:
    worker = Worker()
    # A process of `multiprocessing` leaves without running `atexit`.
    atexit.register(Finalize(None, worker.close, exitpriority=0))
    return worker


def _become_local_worker() -> None:
    def leave(*_: object) -> None:
        try:
            _worker().close()
        finally:
            os._exit(1)

    def follow_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=follow_the_parent, daemon=True).start()


def _make_locally(trial: Trial, staged: Path, folder: Path, permissions: Permissions) -> Measured:
    return _worker().make(trial, staged, folder, permissions)


def _make_remotely(trial: Trial, parcel: bytes, permissions: Permissions) -> tuple[Measured, bytes]:
    with _one_at_a_time:
        worker = _worker()
        staged, folder = worker.scratch / sha256(parcel).hexdigest()[:12], worker.scratch / "run"
        if not staged.exists():
            unpack(parcel, staged)
        try:
            return worker.make(trial, staged, folder, permissions), pack(folder) if folder.exists() else b""
        finally:
            shutil.rmtree(folder, ignore_errors=True)
