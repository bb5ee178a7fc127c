"""Reasoning as version 2 of the log and of the replies stores it must still go back to each kind of server."""

import json
import tarfile
from pathlib import Path

import pytest

from factory.errors import Interrupted
from factory.simulation.fork import fork
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.manifest import Amendment
from tests.minds.providers import REASONING, pointed_at
from tests.minds.scripted import error, scripted
from tests.support import events


@pytest.mark.parametrize("kind", REASONING)
def test_a_fork_sends_the_stored_reasoning(kind, host, tmp_path):
    """Each sample ran out of credit at a builder's second turn."""
    with tarfile.open(Path(__file__).with_name("reasoning-2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    parent = RunFolder(tmp_path / kind.__name__)
    with scripted(error(402, "No credit")) as (url, requests), pointed_at(url), pytest.raises(Interrupted):
        changes = {"mind": kind().spec_at(url)}
        fork(parent.path, Amendment(at=events(parent, "turn-start")[-2].seq, settings=changes), tmp_path / "fork", host)
    assert any(mark in json.dumps(requests[0]) for mark in ("I thought of", '"signature"', '"encrypted_content"'))
