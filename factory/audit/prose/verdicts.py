"""A validator's verdict, as a whole and criterion by criterion."""

import re
from collections.abc import Iterator, Mapping

from factory.audit.prose.clauses import clauses_of, is_negated, sentences_of, stated, without_quotations

_TICKS, _CROSSES = "\u2705\u2713\u2714\u2611\U0001f7e2", "\u274c\u2717\u2718\u2716\U0001f534"
_MARK = re.compile(f"[{_TICKS}{_CROSSES}]")
_GOOD = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|holds?|holding|approved?|lgtm|verified|validated|confirmed|works?|working|green|fixed|"
    r"met|satisfied|correct|fine|ok(?:ay)?|good|(?:is|are|looks?) right|sign(?:ed|ing)? off|checks? out|ship it|^yes)\b"
)
_BAD = re.compile(
    r"\b(?:fail(?:s|ed|ing|ures?)?|wrong|missing|absent|broken|bugs?|incorrect|unmet|reject(?:ed|ing)?|crash\w*|red|"
    r"problems?|issues?|defects?|^no$)\b"
)
# A criterion may itself ask for a failure.
_AS_ASKED = re.compile(r"\bas (?:it should|expected|required|specified|asked)\b|\bcorrectly\b")
_HEADLINE = re.compile(r"(?im)^\W*(?:(?:verdict|result|overall)\W+)?(pass|fail)(?:ed)?\b\W*(?:$|\(|at |on |for )")
_FIRST_CLAUSE = re.compile(r"\W*([^;,|(:\u2014\u2013]*?)(?:[;,|(:\u2014\u2013]| - |\b(?:but|while|and)\b|$)")
_LAST_CLAUSE = re.compile(r"(?:^|[;,|]|\b(?:but|while)\b)((?:(?![;,|]|\b(?:but|while)\b).)*)$")


def verdict_of(text: str) -> bool | None:
    """True for a pass, False for a failure, and None where a text gives neither or both."""
    if headline := _HEADLINE.search(text):
        return headline[1].lower() == "pass"
    said = {_polarity(clause) for clause in clauses_of(text)} - {None}
    return said.pop() if len(said) == 1 else None


def verdicts_on(body: str, wordings: Mapping[str, str]) -> dict[str, bool | None]:
    """What a mail says of each criterion that it names: it holds, it does not, or None where that is unclear."""
    if not wordings:
        return {}
    name = rf"\[?(?<![\w-])(?:{'|'.join(map(re.escape, sorted(wordings, key=len, reverse=True)))})(?![\w-])\]?"
    one, group = re.compile(name, re.IGNORECASE), re.compile(rf"{name}(?:[ ,/&]+(?:and )?{name})*", re.IGNORECASE)
    ids = {criterion.lower(): criterion for criterion in wordings}
    said: dict[str, bool | None] = {}
    heading: bool | None = None
    for line in _lines_of(body, wordings, one):
        if not group.search(line):
            heading = _heading_after(line, heading)
            continue
        is_item = not re.search(r"[a-z]", group.split(line)[0])
        for names, verdict in _verdicts_in(line, group):
            for criterion in (ids[found.strip("[]")] for found in one.findall(names)):
                # The first clear word on a criterion is the verdict. Later ones discuss it.
                if said.get(criterion) is None:
                    said[criterion] = heading if verdict is None and is_item else verdict
    return said


def _lines_of(body: str, wordings: Mapping[str, str], name: re.Pattern[str]) -> Iterator[str]:
    """A mail's own lines, in lower case. A line below an item that only names a criterion goes on with that item."""
    for wording in wordings.values():
        body = body.replace(wording, "")
    lines = [without_quotations(line).lower() for line in body.split("\n") if not line.lstrip().startswith(">")]
    while lines:
        line = lines.pop(0)
        is_bare = name.search(line) and not re.search(rf"[a-z{_TICKS}{_CROSSES}]", name.sub("", line))
        while is_bare and lines and not name.search(lines[0]) and (lines[0][:1].isspace() or line.startswith("#")):
            line += f" {lines.pop(0).strip()}"
        yield line


def _heading_after(line: str, before: bool | None) -> bool | None:
    """What a line says of the list below it. "Verdict: FAIL" speaks of the whole, and not of each item."""
    last = sentences_of(line.strip())[-1]
    if not last:
        return before
    is_heading = last.endswith(":") or (last.startswith("#") and not re.search(r"verdict|result|\d", last))
    return _polarity(last.rpartition(",")[2].strip("#: ")) if is_heading else None


def _verdicts_in(line: str, group: re.Pattern[str]) -> Iterator[tuple[str, bool | None]]:
    groups = list(group.finditer(line))
    marks_lead = bool(_MARK.search(line[: groups[0].start()]))
    for index, found in enumerate(groups):
        before = line[groups[index - 1].end() if index else 0 : found.start()]
        after = line[found.end() : groups[index + 1].start() if groups[index + 1 :] else None]
        if marks := _MARK.findall(before)[-1:] if marks_lead else _MARK.findall(after)[:1]:
            yield found[0], marks[0] in _TICKS
        else:
            yield found[0], _in_words(sentences_of(before)[-1], sentences_of(after.lstrip(" .:|"))[0], after)


def _in_words(before: str, after: str, rest: str) -> bool | None:
    """The word that stands next to a criterion: a label in front, or what follows, or the clause that leads to it."""
    leading = match[1] if (match := _LAST_CLAUSE.search(before.rstrip(" |"))) else ""
    following = match[1] if (match := _FIRST_CLAUSE.match(after)) else ""
    label = _polarity(leading.strip(" -*:")) if len(re.findall(r"[a-z]+", leading)) == 1 else None
    next_to = _polarity(following.strip(" .!"))
    if next_to is False and _AS_ASKED.search(after):
        next_to = True
    # In a table the verdict has a cell of its own, and in a list it may end the line.
    alone = (_polarity(cell.strip()) for cell in re.split(r"[|.:\u2014\u2192]| - |->", rest) if len(cell.split()) == 1)
    return next((said for said in (label, *alone, next_to, _polarity(leading)) if said is not None), None)


def _polarity(clause: str) -> bool | None:
    bad, good = _BAD.search(clause), _GOOD.search(clause)
    if bad:
        return is_negated(bad)
    if good and is_negated(good):
        return False
    return any(stated(_GOOD, clause)) or None
