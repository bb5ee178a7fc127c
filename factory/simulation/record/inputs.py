"""Checks what a run is given, and copies it into the run's folder, which from then on is all that is read."""

import os
import platform
import shutil
from collections.abc import Container, Iterator, Mapping
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import tomli_w

from factory.bundled import AGENTS
from factory.errors import BadInput, unknown
from factory.extensions import split_file_reference
from factory.learner.extract.extractors import build_extractor
from factory.memory.memory import Memory
from factory.memory.store.snapshot import copy_store, fingerprint
from factory.minds.simulated.mind import ROLES
from factory.minds.spec import parse_spec
from factory.profile import given_by, load_profile
from factory.scenario.scenario import FILE, Scenario, parts_of
from factory.scoring import scorer
from factory.sessions.boundaries.policies import policy_named
from factory.sessions.shapes.shapes import shape_named
from factory.settings import Settings
from factory.simulation.record.manifest import Manifest
from factory.transcript.prompts import Prompts
from factory.userfiles import inside, placed, read_text
from factory.world.git.program import git_version

_IGNORED = shutil.ignore_patterns("__pycache__", ".git")


def check_settings(
    settings: Settings, scenario: Scenario, already_copied: Container[str] = (), agents: Path = AGENTS
) -> None:
    """Refuses everything that can be known to be wrong before a run's folder is made."""
    team = scenario.spec.team
    addressees = {teammate.name for teammate in team} | {teammate.role for teammate in team}
    problems = [
        f"{table}: {unknown('role or agent', key, addressees)}"
        for table, keys in (("shapes", settings.shapes), ("minds", settings.minds))
        for key in keys
        if key not in addressees
    ]
    problems += [
        f"toolchain: {folder} is not the absolute path of a folder"
        for folder in settings.toolchain
        if not (Path(folder).is_absolute() and Path(folder).is_dir())
    ]
    try:
        if settings.extractor and settings.extractor not in already_copied:
            build_extractor(settings.extractor, Path(os.devnull), live=False)
    except BadInput as error:
        problems.append(f"extractor: {error}")
    try:
        if settings.context_policy not in already_copied:
            policy_named(settings.context_policy)
    except BadInput as error:
        problems.append(f"context_policy: {error}")
    has_simulated_mind = False
    for teammate in team:
        try:
            shape, mind = (of(teammate.name, teammate.role) for of in (settings.shape_of, settings.mind_of))
            if shape not in already_copied:
                shape_named(shape)
            spec = parse_spec(mind)
            spec.check_installed()
            if spec.kind == "llama" and not Path(spec.argument).expanduser().is_file():
                raise BadInput(f"{spec.argument}: no such model file")
            if spec.kind == "pi":
                from factory.sessions.pi.rehearsal import check_pi

                check_pi()
            if spec.kind != "simulated":
                continue
            has_simulated_mind = True
            load_profile("" if mind in already_copied else spec.argument).changed(settings.profile)
            if teammate.role not in ROLES:
                raise BadInput(f"the simulated mind cannot play {teammate.role!r}; set minds.{teammate.role}")
            if teammate.role == "lead" and all(other.role != "builder" for other in team):
                raise BadInput(f"{scenario.folder}: a simulated lead needs a builder in the team")
            if teammate.role == "builder" and not scenario.bank:
                raise BadInput(f"{scenario.folder}: has no bank/, so its builders need a real model; give --mind")
        except BadInput as error:
            problems.append(str(error))
    if has_simulated_mind:
        problems += Prompts.misreadings(agents / "prompts")
    if problems:
        raise BadInput("\n".join(dict.fromkeys(_placed(problem, scenario) for problem in problems)))


def _placed(problem: str, scenario: Scenario) -> str:
    """A problem with its line, if the value that it quotes is one of the scenario's own settings."""
    quoted = problem.partition("did you mean")[0]
    is_its_own = any(repr(value) in quoted for value in scenario.spec.settings.values() if isinstance(value, str))
    return placed(problem, scenario.folder / FILE) if is_its_own else problem


def stage(folder: Path, scenario: Scenario, memory: Path | None) -> None:
    parts = parts_of(scenario.folder)
    for source in (*parts, *([memory.resolve()] if memory else [])):
        if folder.is_relative_to(source):
            raise BadInput(f"{folder}: lies inside the scenario or the memory that it would copy; choose another --out")
    (folder / "inputs/scenario").mkdir(parents=True)
    for part in parts:
        copy = partial(shutil.copytree, symlinks=True, ignore=_IGNORED) if part.is_dir() else shutil.copy
        copy(part, folder / "inputs/scenario" / part.name)
    shutil.copytree(AGENTS, folder / "inputs/agents", ignore=shutil.ignore_patterns("profiles"))
    if memory:
        copy_store(memory, folder / "inputs/memory")


def copy_named_files(folder: Path, settings: Settings, already_copied: Mapping[str, str]) -> dict[str, str]:
    """Copies the profiles and extensions that the settings name, and says where each went."""
    copies = dict(already_copied)
    for reference in (settings.shape, *settings.shapes.values(), settings.context_policy, *_minds_of(settings)):
        if reference not in copies and (in_file := split_file_reference(reference)):
            copies[reference] = f"{_keep(folder, in_file[0].name, _bytes_of(in_file[0]))}:{in_file[1]}"
    for mind in (settings.mind, *settings.minds.values()):
        if mind not in copies and (spec := parse_spec(mind)).kind == "simulated":
            profile = tomli_w.dumps(load_profile(spec.argument).model_dump(exclude_none=True) | {"version": 2})
            copies[mind] = _keep(folder, "profile.toml", profile.encode())
    return copies


def refuse_if_edited(reference: str, copy: str, inputs: Path) -> None:
    """A fork follows its past with the run's copy of a user's file, so one name cannot stand for a newer text too."""
    if (named := split_file_reference(reference)) and (kept := split_file_reference(copy)):
        is_edited = named[0].is_file() and _bytes_of(named[0]) != _bytes_of(inside(inputs, str(kept[0])))
    else:
        file = parse_spec(reference).argument
        then = given_by(str(inside(inputs, copy)))
        now = load_profile(file).parameters if Path(file).is_file() else {}
        is_edited = any(then.get(name, value) != value for name, value in now.items())
    if is_edited:
        raise BadInput(f"{reference}: the file has changed since the run copied it. Save the new one by another name")


def starter_rules(folder: Path, scenario: Scenario) -> str:
    own = scenario.folder / "AGENTS.md"
    return read_text(own if own.exists() else folder / "inputs/agents/AGENTS.md")


def starting_memory(memory: Path, scenario: Scenario, given: Path) -> Memory:
    """The run's own store: a copy of the given one under inputs/ if that exists, and the starter skills."""
    if given.exists():
        copy_store(given, memory)
    for skills in (given.parent / "agents/skills", scenario.folder / "skills"):
        if skills.is_dir():
            shutil.copytree(skills, memory / "starter-skills", dirs_exist_ok=True)
    return Memory.open(memory, create=True)


def hash_inputs(folder: Path) -> dict[str, str]:
    inputs = folder / "inputs"
    hashes: dict[str, str] = {}
    for part in sorted(inputs.iterdir()):
        hashes |= {part.name: fingerprint(part)} if part.name.startswith("memory") else hash_files(part, inputs)
    return hashes


def hash_files(folder: Path, root: Path) -> dict[str, str]:
    return {
        path.relative_to(root).as_posix(): sha256(
            bytes(path.readlink()) if path.is_symlink() else path.read_bytes()
        ).hexdigest()
        for path in sorted(folder.rglob("*"))
        if (path.is_file() or path.is_symlink()) and "__pycache__" not in path.parts
    }


@cache
def toolchain() -> Mapping[str, str]:
    programs = {"factory": version("factory-sim"), "python": platform.python_version(), "git": git_version()}
    return {**programs, "scoring": str(scorer.RULE)}


def tools_changed(manifest: Manifest) -> list[tuple[str, str, str]]:
    """Each tool whose version is no longer the manifest's, with the version then and now."""
    then = manifest.toolchain
    return [(tool, then[tool], now) for tool, now in toolchain().items() if then.get(tool, now) != now]


def files_changed(folder: Path, manifest: Manifest) -> list[str]:
    return sorted({name for name, _ in hash_inputs(folder).items() ^ manifest.inputs.items()})


def _minds_of(settings: Settings) -> Iterator[str]:
    return filter(None, (settings.mind, *settings.minds.values(), settings.extractor))


def _bytes_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def _keep(folder: Path, name: str, content: bytes) -> str:
    relative = f"named/{sha256(content).hexdigest()[:12]}-{name}"
    (folder / "inputs/named").mkdir(exist_ok=True)
    (folder / "inputs" / relative).write_bytes(content)
    return relative
