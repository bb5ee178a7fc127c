"""A lesson that an agent or a person gives in so many words, as the claims that the learner would make."""

from dataclasses import replace

from factory.errors import BadInput
from factory.memory.files import skills
from factory.memory.lessons import Claim, Lesson, Source
from factory.memory.redaction.secrets import redact
from factory.transcript.text import one_line


def claims_in(lesson: Lesson, source: Source) -> list[Claim]:
    trigger, rule = tidy(lesson.trigger), tidy(lesson.rule)
    steps = tuple(as_step(step) for step in map(tidy, lesson.steps) if step)
    if bool(trigger) != bool(steps) or not (trigger or rule):
        raise BadInput("a lesson is a rule, or a trigger with at least one step")
    claims = []
    if trigger:
        claims.append(Claim("skill", trigger, (source,), steps=steps))
    if rule:
        claims.append(Claim("rule", rule, (replace(source, quote=rule),)))
    return claims


def tidy(text: str) -> str:
    """A claim's text or step as it may be kept: on one line, with no secret."""
    return one_line(redact(text), skills.MAX_DESCRIPTION)


def as_step(step: str) -> str:
    """A step as it is stored: a bare command is worded as the learner words it, and a sentence stays as it is."""
    if step.startswith("`") and step.endswith("`") and step.count("`") == 2:
        return skills.step_for(step[1:-1])
    is_sentence = (
        "`" in step
        or (step[0].isupper() and "=" not in step.split()[0])
        or (step.endswith(".") and step[-2:-1].isalpha())
    )
    return step if is_sentence else skills.step_for(step)
