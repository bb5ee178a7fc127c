import argparse
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from factory.cli.output import complain, say, say_json, short_path, table
from factory.errors import BadInput
from factory.wording import duration

MAX_DEPTH = 3
_FIELDS = ("scenario", "shape", "learning", "mind", "seed", "outcome", "needs", "needs_delivered", "sim_seconds")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, help="where to look; by default runs/")
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def main(args: argparse.Namespace) -> int:
    if args.folder and not args.folder.is_dir():
        raise BadInput(f"{args.folder}: no such folder")
    folder, listed = args.folder or Path("runs"), []
    for path in _runs_in(folder, MAX_DEPTH):
        try:
            listed.append(_entry(path))
        except BadInput as error:
            complain(str(error))
    listed.sort(key=lambda entry: (entry["started"], entry["folder"]))
    if args.json:
        say_json({"runs": listed})
    elif listed:
        heads = ["run", "started", "scenario", "shape", "learning", "mind", "outcome", "seed", "needs", "time"]
        say(table([heads, *map(_cells, listed)], text_columns=7))
    else:
        say(f"There are no runs in {folder}. `factory demo` makes three.")
    return 0


def _runs_in(folder: Path, depth: int) -> Iterator[Path]:
    """An experiment's hundreds of runs are listed only if it is the folder that was asked for."""
    if (folder / "manifest.json").is_file():
        yield folder
    elif depth and folder.is_dir() and (depth == MAX_DEPTH or not any(folder.glob("*.trials.jsonl"))):
        for inner in sorted(folder.iterdir()):
            yield from _runs_in(inner, depth - 1)


def _entry(path: Path) -> dict[str, Any]:
    """A finished run's figures are in its result.json, so its log is not read."""
    from factory.lab.manifest import parse_json, read_manifest
    from factory.userfiles import read_text

    read_manifest(path)
    result = path / "result.json"
    figures = parse_json(read_text(result), str(result)) if result.exists() else None
    if not isinstance(figures, dict) or figures.get("version") != 1 or not figures.keys() >= set(_FIELDS):
        from factory.lab.folder import RunFolder

        run = RunFolder(path)
        figures = run.summary.to_json() | ({"outcome": "live"} if run.is_live else {})
    started = datetime.fromtimestamp((path / "manifest.json").stat().st_mtime).astimezone()
    return {"folder": str(path.resolve()), "started": started.isoformat(), **{name: figures[name] for name in _FIELDS}}


def _cells(run: dict[str, Any]) -> list[str]:
    return [
        short_path(Path(run["folder"])),
        run["started"][:16].replace("T", " "),
        *(str(run[name]) for name in ("scenario", "shape", "learning", "mind", "outcome", "seed")),
        f"{run['needs_delivered']}/{run['needs']}",
        duration(run["sim_seconds"]),
    ]
