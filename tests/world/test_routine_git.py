"""Two worlds take the same steps, one with git done in process and one with git itself. Nothing may differ."""

import random
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from factory.settings import Settings
from factory.simulation.warm import WarmProcesses
from factory.world.fast.git.routine import KNOWN_VERSIONS
from factory.world.files import WorkingFiles
from factory.world.git.program import git_version
from factory.world.world import World
from tests.support import git

pytestmark = pytest.mark.skipif(
    not KNOWN_VERSIONS[0] <= tuple(map(int, git_version().split(".")[:2])) <= KNOWN_VERSIONS[1],
    reason="with this version of git nothing is done in process",
)

COMMIT = "git add -A && git commit -m 'Do it;  && git push'"
START_OVER = "git rebase --abort; git fetch && git reset --hard origin/main && git clean -fd"
TIDY = "git reset -q --hard && git clean -fdq && git log -1 --format=%h"
COMMANDS = [
    *(COMMIT, "git push", "git pull") * 4,
    START_OVER,
    TIDY,
    "git add -A",
    "git add .",
    "git pull --rebase",
    "git grep -il line7",
    "git grep -in LINE8 | head -5",
    "git grep -nw line3 | head -30",
    "cat b.py",
    "head -n 7 a.py",
    "sed -n '80,140p' a.py",
    "grep -nF -e line7 -e 'x y' -- a.py",
    "ls src",
    "ls .",
    "git fetch",
    "git ls-files",
    "git status -sb",
    "git log --oneline -8",
    "git grep -icIF -e Line7 -e x.y",
    "git fetch -q && git branch -r --contains {commit}",
    "git fetch -q && git log --oneline {commit}..origin/main",
]
PATHS = ["a.py", "b.py", "B.md", "src/c.py", "src/deep/d.py", "src-e.py", "out/kept", f"docs/{'long-' * 9}name.md"]


class Team:
    def __init__(self, folder, cleanup, *, in_process):
        (folder / "project").mkdir(parents=True)
        (folder / "project/a.py").write_text("".join(f"line{n}\n" for n in range(90)))
        (folder / "project/.gitignore").write_text("/out/\n*.log\n")
        self.world = World(folder, folder / "project", Settings, cleanup, sandboxed=False)
        if in_process:
            cleanup.enter_context(closing(WarmProcesses())).speed_up(self.world.shell, cleanup, is_own=False)
        self.agents = [self.world.workspace_for(name) for name in ("one", "two")]
        self.started = cleanup.enter_context(mock.patch.object(self.world.shell, "run", wraps=self.world.shell.run))

    def take(self, who, step):
        agent = self.agents[who]
        self.world.clock.run(self.world.clock.now + 1)
        outcome = agent.bash(step) if isinstance(step, str) else agent.write(*step)
        return outcome, agent.state(), WorkingFiles(agent.folder).snapshot(), self.world.origin.head

    def records(self):
        """What git itself makes of each repository afterwards."""
        git(self.world.origin.path, "fsck", "--strict")
        questions = [["fsck", "--no-dangling"], ["ls-files", "-s"], ["status", "-s"], ["rev-parse", "--all"]]
        names = ["logs/refs/heads/main", "logs/refs/remotes/origin/main", "FETCH_HEAD"]
        files = [agent.folder / ".git" / name for agent in self.agents for name in names]
        return [git(agent.folder, *question) for agent in self.agents for question in questions] + [
            [line for line in file.read_text().splitlines() if "clone: " not in line] for file in files if file.exists()
        ]


@contextmanager
def twins():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        fast, real = (
            Team(Path(folder, name).resolve(), cleanup, in_process=name == "fast") for name in ("fast", "real")
        )

        def take(who, step):
            seen = fast.take(who, step)
            assert seen == real.take(who, step), step
            return seen[0]

        yield fast, take
        assert fast.records() == real.records()


def an_edit(chance, agent):
    path = chance.choice(PATHS)
    lines = agent.read(path).split("\n") if (agent.folder / path).exists() else []
    start, cut, added = chance.randint(0, len(lines)), *chance.choices([0, 0, 1, 2, 9, 70, 130], k=2)
    lines[start : start + cut] = [chance.choice(["", "X.Y", f"line{chance.randrange(200)}"]) for _ in range(added)]
    return path, "\n".join(lines)


@pytest.mark.parametrize("seed", range(2))
def test_any_walk_of_edits_and_routine_commands_goes_as_it_does_with_git(seed):
    chance, commands = random.Random(seed), 0
    with twins() as (fast, take):
        for _ in range(110):
            who = chance.randrange(2)
            if chance.random() < 0.25:
                take(who, an_edit(chance, fast.agents[who]))
                if chance.random() < 0.3:
                    continue
                command = COMMIT
            else:
                command = chance.choice(COMMANDS).format(commit=chance.choice(fast.agents).state().head[:7])
            commands += command.count("git ")
            if "CONFLICT" in take(who, command).output and chance.random() < 0.8:
                take(who, START_OVER)
        assert fast.started.call_count < commands * 0.7


def test_the_usual_round_of_two_agents_starts_no_process():
    with twins() as (fast, take):
        for who, path in enumerate(["new/file.py", "a.py"]):
            for step in ("git pull", (path, "text\n"), "git status -sb", COMMIT, "git push", TIDY):
                take(who, step)
        assert fast.started.call_count == 0


def test_a_refused_push_and_a_conflict_are_gits_own_verdicts():
    with twins() as (fast, take):
        for who in (0, 1):
            take(who, ("a.py", f"{who}\n"))
            take(who, COMMIT)
        take(0, "git push")
        assert "rejected" in take(1, "git push").output
        assert "CONFLICT" in take(1, "git pull").output
        assert [call.args[0][1] for call in fast.started.call_args_list] == ["push", "rebase"]


@pytest.mark.parametrize(
    "oddity",
    [
        ("with space.txt", "x.y\n"),
        ("naïve.txt", "Ä x.y\n"),
        ("data.bin", "\0x.y"),
        ("empty", ""),
        (".gitattributes", "*.py -diff\n"),
        (".gitignore", "*.py\n!b.py\n"),
        (".git/info/exclude", "b.py\n"),
        (".git/hooks/pre-commit", "exit 1\n"),
        "git config core.abbrev 12",
        "git mv a.py moved.py",
        "git commit -qm Aside --allow-empty && git push -q origin HEAD:aside",
        "ln -s a.py link",
        "rm -f -- a.py",
        "rm -f -- .git/index",
        "chmod -- +x a.py",
    ],
    ids=str,
)
def test_an_oddity_in_one_clone_reaches_the_other_as_it_does_with_git(oddity):
    with twins() as (_, take):
        for step in (oddity, ("b.py", "x.y\n"), "git status -sb", COMMIT, "git push"):
            take(0, step)
        pushed = take(0, "git log -1 --format=%h").output.strip()
        for step in ("git pull", f"git branch -r --contains {pushed}", "git grep -icIF -e x.y", "git ls-files", TIDY):
            take(1, step)
