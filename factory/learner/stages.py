"""A passage's way into memory: summary, episodes, facts, relations, patterns, skills, index."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from factory.learner import patterns
from factory.learner.entries import Entry
from factory.learner.episodes import episodes
from factory.learner.passage import Extractor, Passage
from factory.learner.recalled import Recalled
from factory.learner.summary import Summary, summarise
from factory.learner.uses import record_uses
from factory.memory import compare
from factory.memory.ledger import Ledger
from factory.memory.lessons import Claim
from factory.memory.teaching import tidy


@dataclass(frozen=True)
class Reading:
    """All that was found in a passage. Finding it changes nothing, so a slow model holds no lock."""

    passage: Passage
    summary: Summary
    episodes: Sequence[Claim]
    claims: Sequence[Claim]
    # Recoveries that memory itself suggested. They confirm nothing, but show that a retired skill works after all.
    prompted: Sequence[Claim]


def read(passage: Passage, extractor: Extractor) -> Reading:
    recalled = Recalled.of(passage)
    entries = {n: e for e in passage.entries for n in (e.message.number, *e.output_lines.values())}
    found = (claim for claim in extractor.extract(passage) if claim.sources and claim.text.strip())
    claims = [_tidied(c) for c in found if _is_evidence(c, entries.get(c.sources[-1].message), passage, recalled)]
    prompted = [claim for claim in claims if claim.kind == "skill" and recalled.taught(claim)]
    claims = [claim for claim in claims if claim not in prompted]
    summary = summarise(passage, claims)
    return Reading(passage, summary, episodes(passage, recalled), claims, prompted)


def write(ledger: Ledger, reading: Reading) -> None:
    passage, owner = reading.passage, reading.passage.origin.agent
    _write_narrative(ledger, reading)
    record_uses(ledger, passage, reading.claims)
    for claim in reading.claims:
        settle(ledger, claim, owner)
    for claim in reading.prompted:
        if compare.is_retired(ledger, claim, owner):
            settle(ledger, claim, owner)


def settle(ledger: Ledger, claim: Claim, owner: str) -> None:
    """Compares and applies a claim. A fact is then linked, and patterns are drawn from its links."""
    if (item := compare.apply(ledger, claim, owner)) and item.kind == "fact":
        patterns.withdraw(ledger, item, claim)
        patterns.relate(ledger, item)


def _write_narrative(ledger: Ledger, reading: Reading) -> None:
    """The summary, and the episodes. Each episode follows the one before it in its session."""
    passage, owner = reading.passage, reading.passage.origin.agent
    start = passage.source(next(entry for entry in passage.entries if entry.fresh))
    session = ledger.session(start)
    if not reading.episodes:
        return
    sections = json.dumps(vars(reading.summary), ensure_ascii=False)
    if summary := ledger.add(Claim("summary", reading.summary.overview, (start,), value=sections), owner, ""):
        ledger.file_under(summary, [f"summary {session}"])
    previous = next((episode.n for episode in ledger.about(f"last {session}", 1)), 0)
    latest = None
    for episode in reading.episodes:
        if not ledger.is_forgotten(episode, owner):
            latest = ledger.add(episode, owner, "", home=latest.n if latest else previous) or latest
    if latest:
        ledger.file_under(latest, [f"last {session}"])


def _is_evidence(claim: Claim, entry: Entry | None, passage: Passage, recalled: Recalled) -> bool:
    """These hold whichever extractor made the claim."""
    if entry is None or not entry.fresh or claim.kind in ("episode", "summary"):
        return False
    if claim.kind == "skill":
        return bool(claim.steps)
    if claim.kind in ("rule", "preference"):
        return any(said.heard and said.entry is entry for said in passage.utterances)
    return entry.message.role == "user" or not recalled.is_echo(claim.text, entry)


def _tidied(claim: Claim) -> Claim:
    text, *steps = map(tidy, (claim.text, *claim.steps))
    return replace(claim, text=text, steps=tuple(steps))
