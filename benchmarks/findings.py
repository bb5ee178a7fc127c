"""Makes the runs behind docs/findings.md, and rewrites that page's figures and plots.

    python -m benchmarks.findings FOLDER [EXPERIMENT...]

The runs are kept in the folder, so the same command goes on after an interruption. The page says what it wants:
the lines between `<!-- EXPERIMENT PART... -->` and `<!-- end -->` are replaced.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from factory.cli.terminal.output import markdown_table
from factory.experiments.analyse import tables
from factory.experiments.analyse.results import Headline, Results
from factory.experiments.execute.running import run_plan
from factory.experiments.plan.planning import Overrides, planned
from factory.experiments.plan.ranges import parse_sweeps
from factory.report import experiment_plots as plots

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(?ms)^(<!-- (?!end)(\S+) ([^\n]+) -->\n).*?^(<!-- end -->)")
_MIX = [{"metric": metric, "a": "mix", "b": "long-running"} for metric in ("sim_seconds", "total_dollars")]
# What is asked of an experiment beyond its file.
EXTRAS = {
    "designs": Overrides(
        {"headlines": _MIX, "seeds": 10},
        profiles=12,
        sweeps=parse_sweeps(["prompt_cache_tokens=32768,262144,1048576", "price.cache_read=0.06,0.3", "needs=3,7,14"]),
    ),
    "continued-delivery": Overrides(sweeps=parse_sweeps(["server=constant,strix-halo"])),
    "shapes": Overrides(profiles=12, sweeps=parse_sweeps(["prompt_cache_tokens=16384,65536,262144"])),
}


def results_of(name: str, folder: Path) -> Results:
    extras = EXTRAS.get(name, Overrides())
    with planned(name, replace(extras, file={"keep": "failed", **extras.file})) as plan:
        return run_plan(plan, folder / name)


def paragraphs(results: Results, part: str) -> Iterator[str]:
    """`part` is a word, and for some words a colon and the metrics that it is for."""
    kind, _, names = part.partition(":")
    metrics = names.split(",") if names else list(results.compared)
    headlines = [headline for headline in results.headlines if headline.contrast.metric in metrics]
    if kind == "advice":
        assert results.recommendation
        yield "\n".join(f"- {sentence}" for sentence in results.recommendation.sentences)
    elif kind == "arms":
        yield markdown_table(tables.arm_rows(results, metrics))
    elif kind == "headlines":
        yield "\n".join(f"- {h.contrast.sentence}{f' {h.trust}' * bool(h.sensitivity)}" for h in headlines)
    elif kind == "causes":
        yield markdown_table(tables.cause_rows(results, [headline.contrast for headline in headlines]))
    elif kind == "sweeps":
        yield markdown_table(_sweep_rows(results, headlines))
        yield from (sweep.sentence for headline in headlines for sweep in headline.sweeps if sweep.flips)
    elif kind == "map":
        for winners in (winners for winners in results.winner_maps if winners.metric in metrics):
            yield _image(results, winners.metric, "The best design", plots.winners_plot(results, winners))
    elif kind == "curves":
        yield from (_image(results, m, "Each need's figure", plots.curves_plot(results, m)) for m in metrics)
    else:
        raise ValueError(f"findings.md asks for an unknown part: {part}")


def _sweep_rows(results: Results, headlines: list[Headline]) -> list[list[str]]:
    """The headlines' sweeps side by side, with the detectable differences in bold."""
    rows = {"": [""]}
    for headline in headlines:
        (contrast, label, *_), *cells = tables.sweep_rows(results, headline)
        points = (point for sweep in headline.sweeps for point in sweep.points)
        rows[""].append(f"{contrast}: {label}")
        for point, (level, difference, interval, _) in zip(points, cells, strict=True):
            figure = f"**{difference}**" if point.detectable else difference
            rows.setdefault(level, [f"`{level}`"]).append(f"{figure} ({interval})")
    return list(rows.values())


def _image(results: Results, metric: str, caption: str, svg: str) -> str:
    file = f"plots/{results.name}-{metric}.svg".replace("_", "-")
    (DOCS / file).write_text(svg, encoding="utf-8")
    return f"![{caption} in {results.metrics[metric].label}]({file})"


def main(folder: Path, only: list[str]) -> None:
    page = DOCS / "findings.md"
    for name in only or dict.fromkeys(block[2] for block in _BLOCK.finditer(page.read_text(encoding="utf-8"))):
        results = results_of(name, folder)
        print(f"{name}: {results.runs} runs, {results.failed} failed", *results.warnings, sep="\n  ", flush=True)

        def filled(block: re.Match[str], results: Results = results) -> str:
            if block[2] != results.name:
                return block[0]
            texts = (text for part in block[3].split() for text in paragraphs(results, part))
            return block[1] + "\n\n".join(texts) + "\n" + block[4]

        page.write_text(_BLOCK.sub(filled, page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
