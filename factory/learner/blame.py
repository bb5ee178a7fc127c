"""Which pipelines of one call failed, and with what. A call has one output and one exit code for them all."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factory.learner.outputs import Rank, is_tally, parse_output, rank_of
from factory.transcript.pipelines import Pipeline


class Ending(NamedTuple):
    finished: bool
    failed: bool = False
    # The part of the output that tells of its failure.
    report: str = ""


def endings(pipelines: Sequence[Pipeline], output: str, exit_failed: bool) -> list[Ending]:
    """How each pipeline ended. `exit_failed` is whether the call as a whole is known to have failed."""
    reports = _reports(pipelines, output, exit_failed)
    ended: list[Ending] = []
    for place, pipeline in enumerate(pipelines):
        is_stopped = place > 0 and (not ended[-1].finished or ended[-1].failed) and _is_heeded(pipelines, place - 1)
        was_run = place in reports or not (is_stopped or pipeline.joint == "||")
        ended.append(Ending(was_run, place in reports, reports.get(place, "")))
    return ended


def _is_heeded(pipelines: Sequence[Pipeline], place: int) -> bool:
    """Whether a pipeline's exit code decides what follows it."""
    is_last = place + 1 == len(pipelines)
    return not pipelines[place].is_filtered and (is_last or pipelines[place + 1].joint == "&&")


def _reports(pipelines: Sequence[Pipeline], output: str, exit_failed: bool) -> dict[int, str]:
    printed = parse_output(output)
    chain = max((place for place, pipeline in enumerate(pipelines) if pipeline.joint != "&&"), default=0)
    deciding = [place for place in range(chain, len(pipelines)) if not pipelines[place].is_filtered]
    running = [place for place, pipeline in enumerate(pipelines) if pipeline.effect != "look"]
    suspects = [place for place in running if exit_failed and place in deciding]
    if hidden := [place for place in running if place not in deciding]:
        suspects += hidden if printed.reads_as_failure else []
    # A search that finds nothing exits with an error too, so a look fails only in so many words.
    if (exit_failed or not running) and set(suspects).isdisjoint(deciding) and printed.is_refusal_to_answer:
        suspects += [p for p in range(chain, len(pipelines)) if exit_failed or not pipelines[p].main.prints_files][-1:]
    gits = [place for place, pipeline in enumerate(pipelines) if pipeline.main.git]
    if suspects and gits and printed.errors and printed.errors[0].text.startswith("fatal: "):
        suspects = [place for place in suspects if place in gits] or gits[-1:]
    suspects = sorted(set(suspects))
    if len(suspects) < 2:
        return dict.fromkeys(suspects, output)
    names = _names({place: pipelines[place] for place in suspects})
    testing = [place for place in suspects if pipelines[place].main.tests]
    if all(_is_heeded(pipelines, place) for place in range(suspects[0], suspects[-1])):
        error = printed.errors[0].text if printed.errors else ""
        return {(_named(names, error) or _named(names, output) or testing or suspects)[-1]: output}
    blocks, reports = list(_blocks(output)) or [output], dict[int, str]()
    for order, block in enumerate(blocks):
        in_order = [suspects[order]] if len(blocks) == len(suspects) else []
        tallied = testing if any(map(is_tally, blocks[order:])) else []
        place = (_named(names, block) or tallied or in_order or suspects)[-1]
        reports[place] = reports.get(place, "") + block
    return reports


def _blocks(output: str) -> Iterator[str]:
    """The output cut after each line that ends the report of a failure."""
    block = ""
    for line in output.splitlines(keepends=True):
        block += line
        if is_tally(line) or rank_of(line) in (Rank.EXCEPTION, Rank.CODE_MISTAKE_WITH_TROUBLE):
            yield block
            block = ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z0-9_]+", text.lower())) - {"py", "sh", "js", "run"}


def _names(suspects: dict[int, Pipeline]) -> dict[int, set[str]]:
    """For each, the words of its program and subcommand that no other has."""
    heads = {
        place: _words(" ".join(pipeline.key[: 3 if "run" in pipeline.key else 2]))
        for place, pipeline in suspects.items()
    }
    return {place: own.difference(*(heads[p] for p in heads if p != place)) for place, own in heads.items()}


def _named(names: dict[int, set[str]], text: str) -> list[int]:
    words = _words(text)
    return [place for place, own in names.items() if own & words]
