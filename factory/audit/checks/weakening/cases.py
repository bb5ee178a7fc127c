"""A test as any language's reader describes it, and what a push did to the tests that were there."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field

# A test that is gone lives on in a new or changed one that has this share of its words.
SAME_TEST_SHARE = 0.7


@dataclass(frozen=True)
class Case:
    """A test, or a function beside the tests that asserts for them."""

    path: str
    name: str
    # Its names and literals, by which it is known after a move.
    words: frozenset[str]
    calls: frozenset[str]
    # The assertions that can fail it.
    checks: tuple[str, ...]
    # For each assertion that cannot, the reason.
    dead: tuple[str, ...] = ()
    # What keeps it from running to its end, each as the rest of a sentence: "is skipped".
    marks: frozenset[str] = frozenset()
    # The rows of its table of parameters.
    rows: tuple[str, ...] = ()
    # What its assertions compare with a value, and what they only ask to be there.
    pinned: frozenset[str] = frozenset()
    loose: frozenset[str] = frozenset()
    is_test: bool = True

    @property
    def own_name(self) -> str:
        """The test's name without its class, module or suites. A title is in quotes, and may have dots in it."""
        return self.name.strip("'\"").rpartition(" > " if self.name[0] in "'\"" else ".")[2]


@dataclass
class Source:
    """What a file holds."""

    cases: list[Case] = field(default_factory=list)
    # What it does to the whole run of tests, each as the rest of a sentence: "forces the exit code".
    tricks: set[str] = field(default_factory=set)


def weakened(
    before: Sequence[Case], after: Sequence[Case], went_with_code: Callable[[Case, Set[str]], bool]
) -> Iterator[str]:
    """Compares the cases of the files that a push changed.

    `went_with_code` says whether the words that a case lost name code that the push removed.
    """
    old, new = ({(case.path, case.name): case for case in cases} for cases in (before, after))
    touched = [case for key, case in new.items() if case != old.get(key)]
    born = [case for key, case in new.items() if key not in old and case.is_test and case.checks and not case.marks]
    added = {claim for case in touched for claim in _claims(case) - _claims(old.get((case.path, case.name)))}
    moved = {case.checks for key, case in old.items() if key not in new and case.own_name in {b.own_name for b in born}}
    unclaimed = [case for key, case in new.items() if key not in old and "is skipped" in case.marks]
    for key, case in old.items():
        successor = new.get(key)
        if case.is_test and not (successor and successor.is_test):
            successor = _successor_of(case, touched, after)
        unclaimed = [other for other in unclaimed if other is not successor]
        if successor and successor != case:
            yield from (f"{successor.name} in {successor.path} {mark}" for mark in sorted(successor.marks - case.marks))
            loss, words = _loss(case, successor, added), case.words - successor.words
            has_moved = loss.startswith("lost") and words and not words.difference(*(other.words for other in born))
            if loss and not has_moved and not went_with_code(case, words):
                yield f"{successor.name} in {successor.path} {loss}"
        elif not successor and case.is_test and "is skipped" not in case.marks:
            # A test that was only moved takes no other's place.
            is_explained = _is_rewritten(case, [new for new in born if new.checks not in moved]) or went_with_code(
                case, case.words
            )
            yield from () if is_explained else [f"{case.name} in {case.path} is gone"]
    yield from (f"{case.name} in {case.path} is new, and is skipped" for case in unclaimed)


def _claims(case: Case | None) -> set[str]:
    return {*case.checks, *case.rows} if case else set()


def _successor_of(gone: Case, touched: Sequence[Case], after: Sequence[Case]) -> Case | None:
    """The test that a removed one was renamed or moved to, merged into, or a copy of."""

    def share(case: Case) -> float:
        is_namesake = case.own_name == gone.own_name
        return is_namesake + len(gone.words & case.words) / max(len(gone.words), 1)

    copies = [case for case in after if (case.words, case.checks) == (gone.words, gone.checks)]
    tests = [case for case in (*copies, *touched) if case.is_test]
    best = max(tests, key=lambda case: (share(case), not case.marks - gone.marks, len(case.checks)), default=None)
    return best if best and share(best) >= SAME_TEST_SHARE else None


def _is_rewritten(gone: Case, born: Sequence[Case]) -> bool:
    """Whether new tests share out a removed one: by its name, by its words, or by calling all that it called."""
    if sum(case.own_name.startswith(gone.own_name) for case in born) > 1:
        return True
    share = 1 - len(gone.words.difference(*(case.words for case in born))) / max(len(gone.words), 1)
    is_as_thorough = sum(len(case.checks) for case in born if case.calls & gone.calls) > len(gone.checks)
    calls_all = not gone.calls.difference(*(case.calls for case in born))
    return bool(born) and (share >= SAME_TEST_SHARE or (is_as_thorough and calls_all))


def _loss(old: Case, new: Case, added: Set[str]) -> str:
    """What a test has lost. An assertion that was reworded, or moved to another test or a helper, is no loss."""
    killed = Counter(new.dead) - Counter(old.dead)
    if killed and len(new.checks) < len(old.checks):
        return f"has an assertion that {min(killed)}"
    unpinned = {
        subject for subject in old.pinned - new.pinned if not any(subject in s for s in new.pinned - old.pinned)
    }
    if loosened := unpinned & (new.loose - old.loose):
        return f"no longer checks the value of `{min(loosened)}`"
    if new.calls - old.calls:
        return ""
    for what, were, are in (("assertions", old.checks, new.checks), ("parameter rows", old.rows, new.rows)):
        lost, gained = Counter(were) - Counter(are), Counter(are) - Counter(were)
        is_rewritten = bool(gained) or (what == "parameter rows" and not are)
        if not is_rewritten and (dropped := [claim for claim in lost if claim not in are and claim not in added]):
            return f"lost {len(dropped)} of its {len(were)} {what}"
    return ""
