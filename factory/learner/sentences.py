"""The prose of a message, sentence by sentence."""

import re

from factory.transcript.repeats import once_per_text

MAX_SENTENCE = 400

_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)")
# Pasted or forwarded matter in tags is not the speaker's own word.
_TAGGED = re.compile(r"(?s)<([a-zA-Z][\w-]{2,40})(?: [^<>]{0,200})?>(?:[^<]++|<(?!/?\1\b)){0,200}+</\1>")
# A quotation, a table, a prompt, a diff, indented output, or a criterion.
_NOT_PROSE = re.compile(r"\s*(?:[>|$➜#]|[-*] +\[[^\]]*\]|[+-]\S|@@)|(?: {4}|\t)")
# A compiler's or a linter's message, from its place or its severity to the end of the line.
_DIAGNOSTIC = re.compile(
    r"(?:\.\w+:\d+:\d+(?::| -)|\.\w+\(\d+,\d+\):|\.\w+:\d+:(?= (?:error|warning|note|\[?[A-Z]+\d+)\b)) .*"
)
_DIAGNOSTIC_LINE = re.compile(r"\s*(?:\d+:\d+ +(?:error|warning) |(?:error|warning|hint|help)(?:\[[\w-]+\])?: )")
_MARKER = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
# The space comes first because `re` finds a pattern that starts with a set fast.
_END = re.compile(r"\s(?<=[.!?]\s)(?<!\be\.g\.\s)(?<!\bi\.e\.\s)(?<!\bvs\.\s)(?<!\betc\.\s)\s*")


@once_per_text
def split(text: str) -> tuple[str, ...]:
    return tuple(sentence for sentence in _END.split(text) if sentence)


@once_per_text
def prose(text: str) -> tuple[str, ...]:
    paragraphs: list[str] = []
    wrapped = False
    for line in _TAGGED.sub("\n", _FENCED.sub("\n", text)).split("\n"):
        if not line.strip() or _NOT_PROSE.match(line) or _DIAGNOSTIC_LINE.match(line):
            wrapped = False
            continue
        if pasted := _DIAGNOSTIC.search(line):
            line = line[: pasted.start() + pasted[0].index(" ")]
        if wrapped and line.lstrip()[0].islower():
            paragraphs[-1] += f" {line}"
        else:
            paragraphs.append(_MARKER.sub("", line))
        wrapped = len(line) > 55
    sentences = (sentence for paragraph in paragraphs for sentence in split(" ".join(paragraph.split())))
    return tuple(sentence for sentence in sentences if len(sentence) <= MAX_SENTENCE)
