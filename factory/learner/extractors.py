"""Choosing an extractor by its spec."""

from pathlib import Path

from factory.errors import BadInput
from factory.learner.passage import Extractor
from factory.learner.stages import PlainExtractor

PLAIN = "plain"


def build_extractor(spec: str, replies: Path, live: bool = True) -> Extractor:
    """`plain`, a user's `file.py:Class`, or the spec of a mind."""
    if spec == PLAIN:
        return PlainExtractor()
    if spec.rpartition(":")[0].endswith(".py"):
        from factory.extensions import load

        extractor: Extractor = load("extractor", spec)()
        if not callable(getattr(extractor, "extract", None)):
            raise BadInput(f"{spec}: an extractor needs a method extract(passage)")
        return extractor
    from factory.learner.model import ModelExtractor, RecordedMind

    return ModelExtractor(RecordedMind(spec, replies, live))
