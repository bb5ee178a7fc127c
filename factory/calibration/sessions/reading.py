"""Reads session files and runs into one table, in which each reply stands once however many files repeat it."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from factory import servers
from factory.calibration.sessions import runs
from factory.calibration.sessions.habits import HabitCounter
from factory.calibration.sessions.table import CALL_KINDS, Calls, Column, Files, Habits, Model, Table, Turns
from factory.errors import BadInput
from factory.prices import listed_tariff
from factory.simulation.record.folder import RunFolder
from factory.transcript.commands import command_of
from factory.transcript.formats import NAMES, fullest_first, open_transcript, session_files
from factory.transcript.formats.tools import Kind, kind_of
from factory.transcript.formats.turns import Compaction, Turn, Usage

# Is told the bytes that have been read, and how many there are.
OnProgress = Callable[[int, int], None]

_LOG = "events.jsonl"
_NO_USAGE = Usage(0, "", "", 0, 0, 0, 0)
_REASONS_SHOWN = 5
# What `clip` leaves in place of the middle of a text.
_CUT = "[…]"


def read_sessions(paths: Iterable[Path | str], on_progress: OnProgress = lambda _done, _total: None) -> Table:
    """A file that was named and cannot be read is an error. One that was only found in a folder is listed."""
    named = [_run_if_archive(Path(path)) for path in paths]
    found = fullest_first(session_files(named, of_a_run=_LOG))
    reader, sizes = _Reader(), [file.stat().st_size for file in found]
    files, total = reader.files, sum(sizes)
    for file, size in zip(found, sizes, strict=True):
        try:
            reader.read(file, lambda done: on_progress(files.bytes + done, total))
        except BadInput as error:
            if file in named or (file.parent in named and _is_a_log(file)):
                raise
            files.skipped.append(str(error).partition("\n")[0])
        files.bytes += size
        on_progress(files.bytes, total)
    if not reader.turns:
        places = ", ".join(map(str, named[:_REASONS_SHOWN]))
        cause = (
            "no reply of a model was found"
            if total
            else "empty"
            if found
            else "no .jsonl file was found, nor a trajectory"
        )
        lack = f"{places}: {cause}; expected the sessions of {NAMES}"
        raise BadInput("\n".join([lack, *(files.skipped + files.skipped_lines)[:_REASONS_SHOWN]]))
    return reader.table()


def _run_if_archive(path: Path) -> Path:
    """A run's `sessions` folder stands for the run, since only its log has their usage."""
    return path.parent if path.name == "sessions" and _is_a_log(path.parent / _LOG) else path


def _is_a_log(file: Path) -> bool:
    return file.name == _LOG and (file.parent / "manifest.json").is_file()


@dataclass
class _Context:
    """What a thread's next turn needs to know of its earlier ones."""

    habits: HabitCounter = field(default_factory=HabitCounter)
    row: int = -1
    tokens: int = 0
    is_waiting: bool = True
    # These wait for a turn that has usage. One that was aborted has none.
    compaction: Compaction | None = None
    told: int = 0


class _Reader:
    def __init__(self) -> None:
        self.files = Files()
        self.turns, self._habits, self._calls = array("d"), array("f"), array("d")
        # Each turn's row, by the hash of its id. An echo is apart, since a fuller record of it may yet come.
        self._rows: dict[int, int] = {}
        self._echoes: dict[int, int] = {}
        self._sessions: dict[str, int] = {}
        self._models: list[Model] = []
        self._model_numbers: dict[str, int] = {}

    def read(self, file: Path, on_read: Callable[[int], None]) -> None:
        if _is_a_log(file):
            run = RunFolder(file.parent)
            self._take(runs.turns_of(run), None if run.manifest.imported else self._model_of_run(run))
            self.files.minds.update([] if run.manifest.imported else [run.mind])
        else:
            transcript = open_transcript(file, on_read)
            if transcript.segment:
                raise BadInput(f"{file}: a run's archive holds no usage; give the run's own folder")
            self._take(transcript.turns, None)
            self.files.skipped_lines += transcript.damage()
        self.files.read += 1

    def table(self) -> Table:
        turns = Turns(*_columns(self.turns, len(Turns._fields)))
        habits = Habits(*_columns(self._habits, len(Habits._fields)))
        calls = Calls(*_columns(self._calls, len(Calls._fields)))
        if repeated := [row for turn, row in self._echoes.items() if turn in self._rows]:
            self.files.repeated_turns += len(repeated)
            turns, habits, calls = _without(repeated, turns, habits, calls)
        return Table(turns, habits, calls, self._models, self.files)

    def _take(self, turns: Iterable[Turn], model: int | None) -> None:
        contexts: defaultdict[str, _Context] = defaultdict(_Context)
        for turn in turns:
            context, kinds = contexts[turn.thread], [kind_of(call) for call in turn.calls]
            if turn.compaction:
                context.compaction, context.told, context.habits = turn.compaction, 0, HabitCounter()
            context.told += turn.told_characters
            habits, tokens = context.habits.count(turn.calls, kinds), (turn.usage or _NO_USAGE).context_tokens
            if turn.has_rule_on_checks:
                # The rule decides then, and a commit says nothing of how often the agent slips.
                habits = habits._replace(commits=0, untested_commits=0)

            rows, count = self._echoes if turn.is_echo else self._rows, len(self._rows) + len(self._echoes)
            if (row := rows.setdefault(hash(turn.id), count)) == count:
                self.turns.extend(self._row_of(turn, kinds, context, model))
                self._habits.extend(habits)
                self._add_calls(turn, kinds, row)
            else:
                self.files.repeated_turns += 1
            if tokens and not turn.is_summary:
                context.row, context.tokens, context.compaction, context.told = row, tokens, None, 0
                context.is_waiting = not turn.calls

    def _row_of(self, turn: Turn, kinds: list[Kind], context: _Context, model: int | None) -> Turns[float]:
        usage = turn.usage or _NO_USAGE
        is_in_line = usage.context_tokens > 0 and not turn.is_summary
        compaction = context.compaction if is_in_line else None
        started = turn.ended if turn.started is None else turn.started
        return Turns(
            session=self._sessions.setdefault(turn.session, len(self._sessions)),
            previous=context.row if is_in_line else -1,
            is_subagent=turn.is_subagent,
            is_echo=turn.is_echo,
            is_summary=turn.is_summary,
            is_new_task=is_in_line and context.is_waiting and context.told > 0,
            follows_compaction=compaction is not None,
            compacted_at=(compaction.tokens_before or context.tokens) if compaction and not compaction.is_manual else 0,
            model=self._model_named(usage.model) if model is None else model,
            input=usage.input_tokens,
            cache_read=usage.cache_read_tokens,
            cache_write=usage.cache_write_tokens,
            output=usage.output_tokens,
            hour_write=turn.hour_write_tokens,
            recorded_dollars=math.nan if turn.dollars is None else turn.dollars,
            started=math.nan if started is None else started,
            seconds=_between(started, turn.ended),
            told=context.told,
            said=turn.said_characters,
            called=sum(len(call.name) + len(call.arguments_json) for call in turn.calls),
            returned=sum(len(call.output or "") for call in turn.calls),
            saw_image=turn.saw_image,
            is_cut=any(_CUT in (call.output or "") for call in turn.calls),
            calls=len(kinds),
            looks=kinds.count("look"),
            edits=kinds.count("edit"),
        )

    def _add_calls(self, turn: Turn, kinds: list[Kind], row: int) -> None:
        seconds = _between(turn.ended, turn.answered.get(0)) if len(kinds) == 1 else math.nan
        for call, kind in zip(turn.calls, kinds, strict=True):
            returned = math.nan if call.output is None else len(call.output)
            self._calls.extend(Calls(row, CALL_KINDS.index(kind), bool(command_of(call)), returned, seconds))

    def _model_named(self, name: str) -> int:
        if name not in self._model_numbers:
            self._model_numbers[name] = len(self._models)
            self._models.append(Model(name, listed_tariff(name) if name else None))
        return self._model_numbers[name]

    def _model_of_run(self, run: RunFolder) -> int:
        settings = run.settings_at()
        bundled = servers.figures_of(settings.server) if settings.server in servers.BUNDLED else {}
        serving = {name: getattr(settings, name) for name in bundled if getattr(settings, name) != bundled[name]}
        model = Model(settings.price_model, runs.tariff_of(settings), settings.server, serving)
        self._models += [model] * (model not in self._models)
        return self._models.index(model)


def _between(start: float | None, end: float | None) -> float:
    return math.nan if start is None or end is None else max(end - start, 0)


def _columns(cells: "array[float]", width: int) -> Column:
    return np.asarray(cells).reshape(-1, width).T


def _without(
    rows: list[int], turns: Turns[Column], habits: Habits[Column], calls: Calls[Column]
) -> tuple[Turns[Column], Habits[Column], Calls[Column]]:
    is_kept = np.ones(len(turns.session), bool)
    is_kept[rows] = False
    # The last entry is where -1 leads.
    moved_to = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)
    turns = turns._replace(previous=moved_to[turns.previous.astype(int)])
    calls = calls._replace(turn=moved_to[calls.turn.astype(int)])
    return (
        Turns(*(column[is_kept] for column in turns)),
        Habits(*(column[is_kept] for column in habits)),
        Calls(*(column[calls.turn >= 0] for column in calls)),
    )
