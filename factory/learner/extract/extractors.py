"""The default extractor, and the choice of another by its spec."""

from pathlib import Path

from factory.errors import BadInput
from factory.learner.extract import facts
from factory.learner.extract.instructions import instructions
from factory.learner.extract.recoveries import recoveries
from factory.learner.extract.retractions import retractions
from factory.learner.extract.tips import tips
from factory.learner.passage import Extractor, Passage
from factory.memory.lessons import Claim

PLAIN = "plain"


class PlainExtractor:
    """The extractor that goes by patterns, and needs no model."""

    def extract(self, passage: Passage) -> list[Claim]:
        found = [*retractions(passage), *instructions(passage), *facts.statements(passage), *facts.refusals(passage)]
        return sorted([*found, *tips(passage), *recoveries(passage)], key=lambda claim: claim.sources[-1].message)


def build_extractor(spec: str, replies: Path, live: bool = True) -> Extractor:
    """The extractor that a spec names: `plain`, a user's `file.py:Class` or entry point, or the spec of a mind."""
    if spec == PLAIN:
        return PlainExtractor()
    from factory.extensions import entry_points_of, load, split_file_reference

    if split_file_reference(spec) or spec in entry_points_of("extractor"):
        loaded = load("extractor", spec)
        if hasattr(loaded, "extract"):
            extractor: Extractor = loaded()
            return extractor
        if not hasattr(loaded, "respond"):
            raise BadInput(f"{spec}: an extractor needs a method extract(passage), and a mind respond(...)")
    from factory.learner.extract.model import ModelExtractor
    from factory.learner.extract.replies import RecordedMind
    from factory.minds.spec import parse_spec

    # The model is opened only once a reply is needed, but a misspelt spec should stop the command now.
    parse_spec(spec)
    return ModelExtractor(RecordedMind(spec, replies, live))
