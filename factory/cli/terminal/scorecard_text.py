"""The scorecard's tables, for the terminal and as Markdown."""

from collections.abc import Callable, Iterator, Sequence

from factory.calibration.scorecard.card import Scorecard
from factory.calibration.scorecard.claims import FITTED_WITHIN, Unit
from factory.calibration.scorecard.scoring import ScoredClaim, ScoredRow
from factory.cli.terminal.output import markdown_table, table
from factory.wording import compact, counted

Cells = Sequence[Sequence[str]]

_HEADINGS = ("", "Claim", "Published", "Ours [95% interval]", "Claim is", "Row is")
_DIRECTIONS = {"none": "no effect", "more": "above 0", "fewer": "below 0", "no fewer": "no less"}


def plain(card: Scorecard) -> str:
    return _text(card, lambda cells: table(cells, text_columns=len(_HEADINGS)))


def markdown(card: Scorecard) -> str:
    return _text(card, markdown_table)


def _text(card: Scorecard, draw: Callable[[Cells], str]) -> str:
    rows, claims = card.predictions, [claim for row in card.predictions for claim in row.claims]
    rows_hit, claims_hit = sum(row.is_hit for row in rows), sum(claim.is_hit for claim in claims)
    runs = f"{counted(card.runs, 'run')} on seeds {card.seeds[0]} to {card.seeds[-1]}, of which {card.failed} failed"
    return "\n\n".join(
        [
            f"Predictions hit: {rows_hit} of {len(rows)} rows, and {claims_hit} of their {len(claims)} claims.\n"
            f"Mind: {' and '.join(card.minds)}. {runs}.",
            draw([_HEADINGS, *_lines([row for row in card.rows if row.role != "fitted"])]),
            f"The profiles were sized to these figures, so they test nothing. A hit is within {FITTED_WITHIN} times.",
            draw([_HEADINGS, *_lines([row for row in card.rows if row.role == "fitted"])]),
        ]
    )


def _lines(rows: Sequence[ScoredRow]) -> Iterator[list[str]]:
    for row in rows:
        name, verdict = row.id, _verdict(row.is_hit) + ("" if row.role in ("predicted", "fitted") else f" ({row.role})")
        for claim in row.claims:
            yield [name, claim.what, _published(claim), _ours(claim), _verdict(claim.is_hit), verdict]
            name = verdict = ""


def _verdict(is_hit: bool) -> str:
    return "hit" if is_hit else "MISSED"


def _published(claim: ScoredClaim) -> str:
    if isinstance(claim.published, str):
        return _DIRECTIONS[claim.published]
    sizes = claim.published if isinstance(claim.published, tuple) else (claim.published,)
    return " to ".join(_shown(size, claim.unit) for size in sizes)


def _ours(claim: ScoredClaim) -> str:
    if claim.ours is None or claim.ci95 is None:
        return "no case"
    return f"{_shown(claim.ours, claim.unit)} [{', '.join(_shown(end, claim.unit) for end in claim.ci95)}]"


def _shown(value: float, unit: Unit) -> str:
    match unit:
        case "change":
            return f"{value:+.0%}"
        case "share":
            return f"{value:.1%}"
        case "seconds":
            return f"{value / 3600:.1f} h"
        case "tokens":
            return "-" * (value < 0) + compact(abs(value))
        case "count":
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}"
