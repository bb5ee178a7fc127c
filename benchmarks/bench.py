"""What the benchmarks share: a folder, a cache and warm processes of their own."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

from factory.lab.folder import RunFolder
from factory.lab.running import Host, start
from factory.lab.standby import Standby


class Bench:
    def __init__(self, folder: Path, host: Host) -> None:
        self.folder = folder
        self.host = host
        self._numbers = count()

    def run(
        self, scenario: Any = "greeter", *, lessons: Any = (), host: Host | None = None, **settings: Any
    ) -> RunFolder:
        return start(scenario, settings, self.folder / str(next(self._numbers)), None, lessons, host or self.host)


@contextmanager
def bench() -> Iterator[Bench]:
    """Runs as an experiment's worker does. The cache starts empty."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, FACTORY_CACHE=f"{folder}/cache"),
        closing(Standby()) as standby,
    ):
        yield Bench(Path(folder), Host(sandbox=False, trust=True, standby=standby))
