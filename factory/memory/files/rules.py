"""AGENTS.md: what a person wrote in it, and the learned rules and preferences that fit its budget."""

import re
import sqlite3
from collections.abc import Iterable, Sequence

from factory.english.markdown import rules_in
from factory.memory.store import projects
from factory.memory.wording import in_project
from factory.transcript.messages import estimate_tokens
from factory.transcript.text import one_line

FILE = "AGENTS.md"
BUDGET_TOKENS = 1000
# No more of the shortest bullets fit the budget.
_MAX_RULES = BUDGET_TOKENS // 5

_START = "<!-- learned by factory: this block is rewritten, so write your own rules outside it -->"
_END = "<!-- end of learned rules -->"
_BLOCK = re.compile(rf"{re.escape(_START)}.*?(?:{re.escape(_END)}\n?|\Z)", re.DOTALL)


def attributed(kind: str, text: str, person: str) -> str:
    if kind == "preference":
        return f"Preference of {person or 'the user'}: {text}"
    return f"{text} (said by {person})" if person else text


def learned(db: sqlite3.Connection, owners: Iterable[str] | None) -> list[str]:
    """The learned rules as bullets, best established first, then newest. The owner `""` stands for no agent."""
    active = "FROM items INDEXED BY rules_by_standing WHERE kind IN ('rule', 'preference') AND status = 'active'"
    if owners is None:
        owners = [row[0] for row in db.execute(f"SELECT DISTINCT owner {active}")]
    best = "ORDER BY standing DESC, n DESC LIMIT ?"
    query = f"SELECT standing, n, kind, text, person {active} AND owner = ? {best}"
    rows = sorted((tuple(row) for owner in owners for row in db.execute(query, (owner, _MAX_RULES))), reverse=True)
    bullets: dict[tuple[str, str], str] = {}
    for _, n, kind, text, person in rows:
        text = in_project(text, projects.label_of(db, n, kind))
        same = (text.casefold(), person if kind == "preference" else "")
        bullets.setdefault(same, attributed(kind, text, person))
    return list(bullets.values())


def hand_written(markdown: str) -> list[str]:
    """Each bullet or paragraph outside the learned block, on one line."""
    return [one_line(rule, 2000) for rule in rules_in(_BLOCK.sub("\n", markdown))]


def within_budget(bullets: Sequence[str], budget_tokens: int = BUDGET_TOKENS) -> str:
    lines = []
    for bullet in dict.fromkeys(bullets):
        line = f"- {bullet}\n"
        if estimate_tokens(line) <= budget_tokens:
            budget_tokens -= estimate_tokens(line)
            lines.append(line)
    return "".join(lines)


def bullets_in(text: str) -> list[str]:
    """The reverse of `within_budget`."""
    return re.findall(r"(?m)^- (.+)$", text)


def with_learned(markdown: str, bullets: Sequence[str]) -> str:
    """The file with its learned block brought up to date. What a person wrote stays as it is."""
    own = _BLOCK.sub("", markdown)
    lines = within_budget(bullets, BUDGET_TOKENS - estimate_tokens(own + _START + _END) - 1)
    block = f"{_START}\n{lines}{_END}\n" if lines else ""
    if _BLOCK.search(markdown):
        return _BLOCK.sub(lambda _: block, markdown, count=1)
    return own + ("\n" if own and block and not own.endswith("\n") else "") + block
