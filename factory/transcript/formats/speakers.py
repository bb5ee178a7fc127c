"""Whose words a `user` line of Claude Code holds: the person's, the harness's, a teammate's or the agent's own."""

import re

from factory.transcript.messages import ContextRef, Part, Text

ASKING_TOOL = "AskUserQuestion"
# Kinds of context. A note has no text: it marks what stands beside it as typed after `#`.
# A question has the answer on its second line.
PLAN, TEAMMATE, NOTE, QUESTION = "plan", "teammate", "note", "question"
RELAYED = (PLAN, TEAMMATE)

_HARNESS_TAGS = r"(?:command|local-command|bash)-[\w-]+|ide_\w+|system-reminder|task-notification|[\w-]+-hook"
_HARNESS_TAG = re.compile(rf"(?s)<({_HARNESS_TAGS})>.*?(?:</\1>|\Z)")
_TAG = re.compile(rf"(?s)<({_HARNESS_TAGS}|teammate-message|user-memory-input)( [^>]*)?>(.*?)(?:</\1>|\Z)")
_NOTICE = re.compile(
    r"\s*(?:\[Request interrupted|This session is being continued from|Caveat: The messages below"
    r"|The user wants to clarify|Base directory for this skill:|Operation stopped by hook:"
    r"|\S+ hook (?:feedback|error):)"
)
_PLAN = re.compile(r"\s*Implement the following plan:\s*\n")
# The harness puts what the person typed on accepting a plan after it.
_FEEDBACK = re.compile(r"\n\s*User feedback on this plan: *")
_REFUSAL = re.compile(
    r"(?s)(?:The user doesn't want to|Permission (?:for|to) )[^\n]{0,400}?"
    r"(?:the user said|reason for the rejection):\s*(.+?)(?:\n\nNote: The user's next message.*)?\Z"
)
_ANSWER = re.compile(
    r'(?s)(?:: |, )"([^\n]{1,2000}?)"="(.*?)"(?=, "|\. You can now| user notes:| selected \w+:|\.?\s*\Z)'
)


def parts_in(text: str, plan: str = "") -> tuple[Part, ...]:
    """A line's text, in which only what the person typed is `Text`. `plan` is the plan that the line says it holds."""
    if _NOTICE.match(text):
        return (ContextRef("harness", text),)
    if text and (plan or _PLAN.match(text)):
        written, *typed = _FEEDBACK.split(text, maxsplit=1)
        return (ContextRef(PLAN, written), *map(Text, typed))
    contexts, said = [], [_TAG.sub("", text)]
    for tag in _TAG.finditer(text):
        if tag[1] == "teammate-message":
            name = re.search(r'teammate_id="([\w.@-]{1,60})"', tag[2] or "")
            contexts.append(ContextRef(TEAMMATE, f"{name[1] if name else TEAMMATE}\n{tag[3].strip()}"))
        elif tag[1] in ("command-args", "user-memory-input"):
            said.append(tag[3])
            contexts += [ContextRef(NOTE, "")] if tag[1] == "user-memory-input" else []
        else:
            contexts.append(ContextRef("harness", tag[0]))
    words = "\n\n".join(filter(None, map(str.strip, said)))
    return (*contexts, *([Text(words)] if words else []))


def typed_in(output: str, failed: bool, is_answer: bool) -> tuple[Part, ...]:
    """What the person typed in refusing a call or in answering it. What a command prints cannot pass for either."""
    if failed:
        refusal = _REFUSAL.match(output)
        return (Text(refusal[1].strip()),) if refusal and not _NOTICE.match(refusal[1]) else ()
    answers = [(question, answer.strip()) for question, answer in _ANSWER.findall(output)] if is_answer else []
    return tuple(
        part for q, answer in answers if answer for part in (ContextRef(QUESTION, f"{q}\n{answer}"), Text(answer))
    )


def without_tags(output: str) -> str:
    return _HARNESS_TAG.sub("", output) if "<" in output else output


def speaker_and_words(relayed: ContextRef) -> tuple[str, str]:
    name, _, words = relayed.text.partition("\n")
    return (name, words) if relayed.kind == TEAMMATE else (PLAN, relayed.text)
