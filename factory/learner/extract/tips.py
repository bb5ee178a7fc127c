"""Skills from a remedy that somebody tells: a command, with the occasion or the trouble that calls for it."""

import re
from collections.abc import Iterator

from factory.english.rules import quoted_commands
from factory.learner.extract.instructions import instruction_in
from factory.learner.extract.lasting_steps import evades_a_guard
from factory.learner.passage import Passage
from factory.learner.sentences import prose
from factory.memory.files.skills import step_for, trigger_for
from factory.memory.lessons import Claim
from factory.transcript.pipelines import pipelines_of

_BEFORE = re.compile(
    r"(?i)(?:\brun|\band) `(?P<remedy>[^`]+)` (?:first,? )?before (?P<occasion>(?:`[^`]+`|(?! and )[^,;`])+)"
)
_WHEN = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:if|when|whenever) (?P<trouble>.{8,200}?),? (?:then |just "
        r"|you (?:need|have) to |you (?:can|should|must) )*run `(?P<remedy>[^`]+)`",
        r"\brun `(?P<remedy>[^`]+)` (?:if|when|whenever) (?P<trouble>.{8,200})",
        r"(?:^|: )(?P<trouble>[^:]{8,200}?) (?:until|unless|without) (?:you )?[^`,]{0,40}`(?P<remedy>[^`]+)`",
        r"^(?P<trouble>.{8,200}?)[,;.:]? (?:the (?:fix|cure|remedy) is(?: to run)?|fix it with) `(?P<remedy>[^`]+)`",
    )
]
_FAILING = re.compile(
    r"(?i)\b(?:fail|error|complain|refus|reject|crash|hang|break|stale|missing|says|see\b|get\b|not\b)|n't\b"
)
# "If it breaks, they can run ..." describes a product, and tells the reader nothing to do.
_OF_OTHERS = re.compile(r"(?i)\b(?<!\bwe )(?:can|could|may|might|will|would|should|must|to)$")
_THIS_WORK = re.compile(r"(?i)\b(?:this|that|these|my|now|today)\b")


def tips(passage: Passage) -> Iterator[Claim]:
    for said in passage.utterances:
        is_told = said.heard or (said.relayed and not said.is_a_plan)
        for sentence in prose(said.text) if is_told and said.entry.fresh and "`" in said.text else ():
            # A standing order is kept as a rule, in its speaker's words.
            if sentence.endswith("?") or (said.heard and instruction_in(sentence)):
                continue
            for trigger, remedy in _told_in(sentence):
                runs = [pipeline.effect for pipeline in pipelines_of(remedy) if not pipeline.main.tests]
                if (
                    quoted_commands(f"`{remedy}`")
                    and "run" in runs
                    and "edit" not in runs
                    and not evades_a_guard(remedy)
                ):
                    yield Claim("skill", trigger, (passage.source(said.entry, sentence),), steps=(step_for(remedy),))


def _told_in(sentence: str) -> Iterator[tuple[str, str]]:
    """Each trigger, with its command."""
    for found in _BEFORE.finditer(sentence):
        occasion = re.sub(r"^(?:you )?run(?:ning)? (?=`)", "", found["occasion"].strip(" ."))
        if not re.search(r"(?i)(?:n't|not|never)\b", sentence[: found.start()]) and not _THIS_WORK.search(occasion):
            is_command = bool(re.fullmatch("`[^`]+`", occasion))
            yield trigger_for(occasion.strip("`")) if is_command else f"Use before {occasion}", found["remedy"]
    told = next(filter(None, (pattern.search(sentence) for pattern in _WHEN)), None)
    if told and _FAILING.search(told["trouble"]) and not re.search(r"(?i)(?:n't|not|never) run `", sentence):
        trouble = told["trouble"].strip(" .")
        if not _OF_OTHERS.search(trouble):
            yield f"Use when {trouble[0].lower()}{trouble[1:]}", told["remedy"]
