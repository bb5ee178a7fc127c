"""Gives the fast path the first try at a command."""

from collections.abc import Callable

from factory.settings import Settings
from factory.world.fast.cache import ResultCache
from factory.world.fast.hermetic import HERE, run_hermetic
from factory.world.fast.warm import WarmPython
from factory.world.shell import ROOT, Outcome, Room


class Shortcut:
    def __init__(self, cache: ResultCache, warm: Callable[[], WarmPython], settings: Callable[[], Settings]) -> None:
        self._cache = cache
        self._warm = warm
        self._settings = settings

    def __call__(self, command: str, room: Room) -> Outcome | None:
        settings, usual = self._settings(), Settings.model_fields
        # Results are kept for the usual limits and interpreter only.
        if any(getattr(settings, name) != usual[name].default for name in _MUST_BE_USUAL):
            return None
        # The files are read and written from outside the sandbox, so a link must not stand in for their folder.
        if room.folder.is_symlink() or not room.folder.is_dir():
            return None
        effect = run_hermetic(
            command,
            room.folder,
            self._cache,
            lambda arguments, files: self._warm().compute(arguments, files, settings.command_timeout_seconds),
        )
        here = f"{ROOT}/{room.folder.relative_to(room.root)}"
        return Outcome(effect.exit_code, effect.output.replace(HERE, here)) if effect else None


_MUST_BE_USUAL = ("toolchain", "command_timeout_seconds", "command_memory_megabytes")
