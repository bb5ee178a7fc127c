"""How far I have got with the mail in hand: the steps that I have finished, and what each came to.

That is what I put in a summary or a note. A habit that starts again from it skips those steps, and so gets on with the
work however often the context is cut.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

from factory.minds.simulated.actions import Doing

T = TypeVar("T")
# By name, what a finished step came to. A step that is under way has a table of its own steps.
Done = dict[str, Any]


class Steps:
    def __init__(self, done: Done) -> None:
        self.done = done
        self.finished = 0
        # From the outermost step that is under way: its table, and how often each name has come up in it.
        self._open: list[tuple[Done, Counter[str]]] = [(done, Counter())]
        self._names: list[str] = []

    def take(self, name: str, doing: Doing[T]) -> Doing[T]:
        """Does a step, unless it is done. Its result must be plain JSON, short, and not a table."""
        done, seen = self._open[-1]
        seen[name] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)
        if isinstance(done.setdefault(name, {}), dict):
            self._open.append((done[name], Counter()))
            self._names.append(name)
            done[name] = yield from doing
            self._names.pop()
            self._open.pop()
            self.finished += 1
        result: T = done[name]
        return result

    def decide(self, name: str, choice: T) -> T:
        """A choice that I keep to, though what is in view changes. It is plain JSON, like a step's result."""
        kept: T = self._open[-1][0].setdefault(name, choice)
        return kept

    @property
    def place(self) -> list[str]:
        """The names of the steps that are under way within the mail in hand, outermost first."""
        return self._names[1:]

    def ticked(self, name: str) -> list[int]:
        """The items of a list of calls that are done."""
        items: list[int] = self._open[-1][0].get(name, [])
        return items

    def tick(self, name: str, items: Iterable[int]) -> None:
        self._open[-1][0][name] = [*self.ticked(name), *items]
        self.finished += 1

    def line(self, up_to_call: str = "") -> str:
        return f"Done{f' up to call {up_to_call}' * bool(up_to_call)}: {json.dumps(self.done)}"


def steps_in(text: str) -> tuple[Done, str] | None:
    """The reverse of `Steps.line`: the steps, and the id of the last call that they account for."""
    if found := re.search(r"(?m)^Done(?: up to call (\w+))?: (\{.*\})$", text):
        with suppress(ValueError, RecursionError):
            return json.loads(found[2]), found[1] or ""
    return None
