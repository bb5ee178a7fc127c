"""Where trials are made: in this process, or on the local cores."""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from multiprocessing.util import Finalize
from pathlib import Path
from types import ModuleType

from factory.errors import Interrupted
from factory.experiments.execute.worker import Worker
from factory.experiments.plan.trial import Measured, Permissions, Trial
from factory.sessions.shapes.options import watching

# A trial, and the folder in which its run belongs.
Job = tuple[Trial, Path]
Making = Generator[Measured, None, None]


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def make(worker: Worker, trial: Trial, staged: Path, folder: Path, permissions: Permissions) -> Measured:
    """Makes a trial, and notes the shape options that it read, so that the experiment warns once for all runs."""
    with watching() as asked:
        measured = worker.make(trial, staged, folder, permissions)
    return measured.model_copy(update={"options_read": tuple(sorted(asked))})


def in_this_process(jobs: Iterable[Job], staged: Path, permissions: Permissions) -> Making:
    with closing(Worker()) as worker:
        for trial, folder in jobs:
            yield make(worker, trial, staged, folder, permissions)


def on_local_cores(jobs: Iterable[Job], staged: Path, permissions: Permissions, workers: int) -> Making:
    waiting = iter(jobs)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_local_worker)
    running: set[Future[Measured]] = set()
    try:
        while True:
            for trial, folder in islice(waiting, 2 * workers - len(running)):
                with _without_main():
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


@contextmanager
def _without_main() -> Iterator[None]:
    """A new worker runs the main script again if it is shown one, and a user's script would start the experiment."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@cache
def own_worker() -> Worker:
    """The worker of a process that makes trials for another."""
    worker = Worker()
    # A process of `multiprocessing` leaves without running `atexit`.
    atexit.register(Finalize(None, worker.close, exitpriority=0))
    return worker


def _become_local_worker() -> None:
    def leave(*_: object) -> None:
        try:
            own_worker().close()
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
    return make(own_worker(), trial, staged, folder, permissions)
