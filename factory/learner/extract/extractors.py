"""The default extractor, and the choice of another by its spec."""

import shlex
from pathlib import Path

from factory.errors import BadInput, unknown
from factory.learner.extract import facts
from factory.learner.extract.instructions import instructions
from factory.learner.extract.recoveries import recoveries
from factory.learner.extract.tips import tips
from factory.learner.passage import Extractor, Passage
from factory.memory.lessons import Claim

PLAIN = "plain"
COMMAND = "command:"
FORMS = "plain, 'command:PROGRAM ARGS', llama:FILE.gguf, openai:URL, anthropic:MODEL, responses:MODEL or FILE.py:Class"


class PlainExtractor:
    """The extractor that goes by patterns, and needs no model."""

    def extract(self, passage: Passage) -> list[Claim]:
        found = [*instructions(passage), *facts.statements(passage), *facts.refusals(passage)]
        return sorted([*found, *tips(passage), *recoveries(passage)], key=lambda claim: claim.sources[-1].message)


def command_extractor(spec: str, replies: Path, timeout_seconds: float) -> Extractor:
    """The extractor of a spec `command:WORDS`. It is the model extractor, with the command as its model."""
    from factory.learner.extract import command
    from factory.learner.extract.model import ModelExtractor
    from factory.learner.extract.replies import RecordedMind

    mind = command.CommandMind(command.words_of(spec.removeprefix(COMMAND)), timeout_seconds)
    return ModelExtractor(RecordedMind(mind, replies, live=True), command.CHUNK_CHARACTERS)


def anchored(spec: str) -> str:
    """The spec as it must be given from another folder."""
    from factory.extensions import split_file_reference
    from factory.learner.extract.command import words_of

    if spec.startswith(COMMAND):
        return COMMAND + shlex.join(words_of(spec.removeprefix(COMMAND)))
    if in_file := split_file_reference(spec):
        return f"{in_file[0].expanduser().absolute()}:{in_file[1]}"
    kind, _, file = spec.partition(":")
    return f"{kind}:{Path(file).expanduser().absolute()}" if kind == "llama" else spec


def build_extractor(spec: str, replies: Path, live: bool = True) -> Extractor:
    """The extractor that a spec names: `plain`, a user's `file.py:Class` or entry point, or the spec of a mind."""
    if spec == PLAIN:
        return PlainExtractor()
    if spec.startswith(COMMAND):
        # A scenario or a stored run could otherwise run anything, outside the sandbox.
        raise BadInput("a command is an extractor only after --extractor, and not in a run's settings")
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
    from factory.minds.spec import UnknownMind, parse_spec

    # The model is opened only once a reply is needed, but a misspelt spec should stop the command now.
    try:
        parse_spec(spec)
    except UnknownMind:
        known = [PLAIN, "command", "llama", "openai", *entry_points_of("extractor"), *entry_points_of("mind")]
        raise BadInput(f"{unknown('extractor', spec.partition(':')[0], known)}\nan extractor is {FORMS}") from None
    return ModelExtractor(RecordedMind(spec, replies, live))
