"""Which habits a rule asks for, and which it tells against. Where its grammar leaves a doubt, it names none.

habits.toml has the words by which a rule speaks of a habit, or of a lapse from it. The clause that such a word stands
in says which way the rule points.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from factory.english.clauses import Clause, clauses_in, is_negative

MAX_CHARACTERS = 2_000

_TAG = re.compile(r"(?i)[\[(] *habits? *[:=]([^\])]*)[\])]")
# An order starts with its verb, or with one of these.
_ORDER = re.compile(r"(?:(?:please|just|simply|always|so|and|then|feel free to|you (?:may|can|should)|it is \w+ to) )*")
_NEGATIVE_RELATIVE = re.compile(r"\b(?:that|who|you) (?:\w+ ){0,2}not\b")
_BEFORE_OWN_ACT = re.compile(r"(?:^|\b(?:and|then|to|must|should|shall|always|git) )$")


@dataclass(frozen=True)
class _Phrase:
    key: re.Pattern[str]
    # What the rule must hold too, anywhere.
    company: Sequence[re.Pattern[str]]


@dataclass(frozen=True)
class _Habit:
    name: str
    acts: Sequence[_Phrase]
    lapses: Sequence[_Phrase]
    yields_to: Sequence[str]
    is_occasional: bool


@dataclass(frozen=True)
class _Lexicon:
    habits: Sequence[_Habit]
    unrelated: re.Pattern[str]
    idle_words: frozenset[str]


@dataclass(frozen=True)
class _Mention:
    clause: Clause
    phrase: _Phrase
    before: str
    after: str

    @property
    def is_between_negations(self) -> bool:
        """The second only narrows the first, as in "ignore mail that is not for you"."""
        return is_negative(self.before) and bool(_NEGATIVE_RELATIVE.search(self.after))


def habit_names() -> list[str]:
    return [habit.name for habit in _lexicon().habits]


def unknown_habits(rule: str) -> list[str]:
    """The names in a rule's `[habit: ...]` that are no habit's."""
    return [name for name in _tagged(rule) or () if name not in habit_names()]


def is_for_no_habit(rule: str) -> bool:
    """Whether a rule says `[habit: none]`."""
    return _tagged(rule) == {}


@lru_cache(maxsize=4096)
def habits_named(rule: str) -> Mapping[str, bool]:
    """Each habit that a rule speaks of: True if it asks for the habit, False if it tells against it."""
    if (tagged := _tagged(rule)) is not None:
        return {name: is_asked for name, is_asked in tagged.items() if name in habit_names()}
    habits = _lexicon().habits
    clauses = clauses_in(rule, _lexicon().unrelated) if len(rule) <= MAX_CHARACTERS else []
    is_eased = any(clause.eases for clause in clauses)
    named: dict[str, bool] = {}
    for habit in habits:
        senses = set(_senses(habit, clauses))
        if senses == {False} or (senses == {True} and not is_eased):
            named[habit.name] = senses.pop()
    if not named and not is_eased:
        named = next(({habit.name: True} for habit in habits if _is_implied(habit, clauses)), {})
    for habit in (habit for habit in habits if named.keys() & habit.yields_to):
        if not any(_BEFORE_OWN_ACT.search(mention.before) for mention in _mentions(habit.acts, clauses)):
            named.pop(habit.name, None)
    if named.get("merge") is False:
        named.pop("sync", None)
    # A clone is not up to date until what was fetched is merged.
    merges = _mentions(next(habit.acts for habit in habits if habit.name == "merge"), clauses)
    is_implied = named.get("sync") and not any(act.clause.stance == "rejected" for act in merges)
    return {"merge": True} | named if is_implied else named


def _senses(habit: _Habit, clauses: list[Clause]) -> Iterator[bool]:
    """What each clause says outright."""
    lapses = list(_mentions(habit.lapses, clauses))
    for lapse in lapses:
        if lapse.clause.stance in ("rejected", "narrowed"):
            # "There is no need to keep it local" allows both.
            yield from [] if lapse.clause.eases else [True]
        elif lapse.clause.stance == "demanded" and _is_ordered(lapse) and not lapse.clause.has_a_verdict:
            yield False
    for act in _mentions(habit.acts, clauses):
        if act.is_between_negations or any(lapse.clause is act.clause for lapse in lapses):
            continue
        if act.clause.stance == "demanded":
            yield True
        elif act.clause.stance == "rejected" and (habit.is_occasional or not act.clause.has_condition):
            yield from [False] if _is_all_that_is_banned(act) else []


def _is_implied(habit: _Habit, clauses: list[Clause]) -> bool:
    """Whether a rule that gives no plain order speaks well of the habit, or ill of a lapse."""
    acts, lapses = list(_mentions(habit.acts, clauses)), list(_mentions(habit.lapses, clauses))
    if any(act.clause.stance in ("rejected", "narrowed") or is_negative(act.clause.text) for act in acts):
        return False
    if any(act.is_between_negations for act in acts):
        return False
    if any(lapse.before.startswith(("let ", "leave ")) and not lapse.clause.disapproves for lapse in lapses):
        return False
    if any(lapse.clause.stance == "demanded" and not lapse.clause.has_a_verdict for lapse in lapses):
        return not any(map(_is_ordered, lapses)) and any(clause.disapproves for clause in clauses)
    return bool(lapses) or any(act.phrase.company and act.clause.joint != "without" for act in acts)


def _mentions(phrases: Sequence[_Phrase], clauses: list[Clause]) -> Iterator[_Mention]:
    whole = " , ".join(f"{clause.joint} {clause.text}" for clause in clauses if not clause.is_set_aside)
    for phrase in phrases:
        for clause in clauses:
            if (key := phrase.key.search(clause.text)) and all(other.search(whole) for other in phrase.company):
                yield _Mention(clause, phrase, clause.text[: key.start()], clause.text[key.end() :])


def _is_ordered(mention: _Mention) -> bool:
    return bool(_ORDER.fullmatch(mention.before)) and not re.match(r"\w+(?:ing|ed)\b", mention.clause.text)


def _is_all_that_is_banned(act: _Mention) -> bool:
    """Any word beside the act may narrow a ban, as in "never push secrets"."""
    beside = Clause.without_negation(f"{act.before} {act.after}")
    for company in act.phrase.company:
        beside = company.sub(" ", beside)
    return _lexicon().idle_words.issuperset(re.findall(r"[\w-]+", beside))


def _tagged(rule: str) -> dict[str, bool] | None:
    """What a rule says outright: `[habit: push]`, `[habit: not push, sync]` or `[habit: none]`."""
    if not (tags := _TAG.findall(rule)):
        return None
    names = (" ".join(name.lower().replace("_", "-").split()) for name in ",".join(tags).split(","))
    return {name.removeprefix("not "): not name.startswith("not ") for name in names if name != "none"}


@cache
def _lexicon() -> _Lexicon:
    table = tomllib.loads(files(__package__).joinpath("habits.toml").read_text(encoding="utf-8"))
    lists, unrelated, idle = table.pop("words"), table.pop("unrelated"), table.pop("idle")

    def compiled(pattern: str) -> re.Pattern[str]:
        pattern = pattern.replace("... ", r"(?:\S+ ){0,4}?")
        pattern = re.sub(r"<([a-z]+)>", lambda name: f"(?:{lists[name[1]]})", pattern)
        return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])")

    def phrases(patterns: list[str]) -> list[_Phrase]:
        split = ([*map(compiled, pattern.split(" & "))] for pattern in patterns)
        return [_Phrase(key, company) for key, *company in split]

    habits = [
        _Habit(name, phrases(row["acts"]), phrases(row["lapses"]), row.get("yields_to", ()), "occasional" in row)
        for name, row in table.items()
    ]
    return _Lexicon(habits, compiled("|".join(unrelated)), frozenset(idle.split()))
