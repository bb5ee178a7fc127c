"""What the customer says to a mail with questions in it."""

import re
from collections.abc import Iterator, Sequence

from factory.english.overlap import overlaps, words
from factory.scenario.tables import Answer, Criterion
from factory.transcript.criteria import criterion_line

# A question that shares fewer words with a criterion is not about it.
MIN_SHARED_WORDS = 3


def answer_to(body: str, answers: Sequence[Answer], criteria: Sequence[Criterion]) -> list[str]:
    """What the customer knows of the matter, and then a word on each question which that leaves open."""
    # A setting's name, such as `free_carriage`, is made of words too.
    fitting = [answer for answer in answers if overlaps(answer.about, f"{body} {body.replace('_', ' ')}")]
    other_matters = [answer.about for answer in answers if answer not in fitting]
    settled = {word for answer in fitting for word in words(answer.about)}
    lines = [answer.text for answer in fitting]
    for question in (
        question for question in _questions_in(body) if settled.isdisjoint(words(question.replace("_", " ")))
    ):
        lines += ["", f"> {question}", *_left_open(question, criteria)]
    # Not to leave the team thinking that all is open, when it has only asked in other words.
    if other_matters and len(lines) > len(fitting):
        lines += ["", f"I do have wishes about: {'; '.join(other_matters)}. Ask me if that is what you meant."]
    return lines or ["I have nothing to add to my criteria. If you need a decision from me, put it as a question."]


def _questions_in(body: str) -> Iterator[str]:
    own = (line for line in body.split("\n") if not line.lstrip().startswith(">"))
    sentences = (sentence for line in own for sentence in re.split(r"(?<=[.!?])\s+", line.strip()))
    return (sentence for sentence in sentences if sentence.endswith("?"))


def _left_open(question: str, criteria: Sequence[Criterion]) -> list[str]:
    asked = set(words(question))
    shared = {c.id: MIN_SHARED_WORDS * (c.id in asked) + len(asked.intersection(words(c.text))) for c in criteria}
    nearest = max(criteria, key=lambda criterion: shared[criterion.id], default=None)
    if not nearest or shared[nearest.id] < MIN_SHARED_WORDS:
        return ["I had not thought about that. Choose what fits the rest of the program."]
    return [
        "This must hold, word for word. Whatever it leaves open is yours to decide.",
        criterion_line(nearest.id, nearest.text),
    ]
