"""A session's prompts as its model counts them, beside our estimates. The cache and the bill go by the model's."""

from typing import NamedTuple


class _Count(NamedTuple):
    estimated: int
    counted: int


class PromptCounts:
    """The first prompt shows a fixed excess, such as a harness's prefix. Later ones add that of the tokenizer."""

    def __init__(self) -> None:
        self._first: _Count | None = None
        self._last: _Count | None = None

    def note(self, estimated: int, counted: int) -> None:
        self._last = _Count(estimated, counted)
        self._first = self._first or self._last

    @property
    def ratio(self) -> float:
        """The tokens that the model has counted for each that we estimated, beyond the first prompt."""
        first, last = self._first, self._last
        if not first or not last or last.estimated <= first.estimated:
            return 1
        return max((last.counted - first.counted) / (last.estimated - first.estimated), 1)

    def cached(self, estimated_cached: int, estimated: int, counted: int) -> int:
        """How many of a prompt's tokens the model would count in the start that is cached."""
        if not estimated_cached:
            return 0
        first, last = self._first or _Count(estimated, counted), self._last
        if last and estimated_cached >= last.estimated:
            cached = last.counted + estimated_cached - last.estimated
        elif estimated_cached <= first.estimated or estimated <= first.estimated:
            cached = first.counted + estimated_cached - first.estimated
        else:
            share = (estimated_cached - first.estimated) / (estimated - first.estimated)
            cached = round(first.counted + share * (counted - first.counted))
        return min(max(cached, 0), counted)
