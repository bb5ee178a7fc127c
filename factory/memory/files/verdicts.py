"""`reviews.toml`: what the person said of each lesson. It is a plain file, so that it outlives the database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import tomli_w

from factory.userfiles import Record, load

_HEADING = (
    "# Written by `factory memory review` and `forget`. Later entries win. Copy it into a memory that you rebuild.\n"
)


class Verdict(Record):
    verdict: Literal["accepted", "rejected"]
    kind: Literal["skill", "rule", "preference"]
    text: str
    steps: tuple[str, ...] = ()
    owner: str = ""
    person: str = ""
    # The wording that it was accepted in, if that is another.
    new_text: str = ""
    new_steps: tuple[str, ...] = ()


class _File(Record):
    version: Literal[1]
    # The hashes of what was forgotten.
    forgotten: tuple[str, ...] = ()
    review: tuple[Verdict, ...] = ()


def read(path: Path) -> tuple[Verdict, ...]:
    return load(path, _File).review


def forgotten_in(path: Path) -> tuple[str, ...]:
    return load(path, _File).forgotten


def render(verdicts: Sequence[Verdict], forgotten: Sequence[str]) -> str:
    tables = (f"\n[[review]]\n{tomli_w.dumps(v.model_dump(exclude_defaults=True))}" for v in verdicts)
    return (
        _HEADING
        + tomli_w.dumps({"version": 1} | ({"forgotten": list(forgotten)} if forgotten else {}))
        + "".join(tables)
    )
