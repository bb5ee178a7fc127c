"""All that one install would change."""

from collections.abc import Sequence
from dataclasses import dataclass

from factory.memory.files.rules import bullets_in, within_budget
from factory.memory.install import hooks, rules, skills
from factory.memory.install.changes import Change, make
from factory.memory.install.target import Target


@dataclass(frozen=True)
class Plan:
    target: Target
    copies: Sequence[skills.Copy]
    rules: Sequence[str]
    rules_over_budget: int
    changes: Sequence[Change]

    def carry_out(self) -> None:
        make(self.changes, self.target.root)


def plan(target: Target, hook: bool | None = None, hook_options: Sequence[str] = (), remove: bool = False) -> Plan:
    """`hook` adds the hook, takes it out, or if None leaves it as it is. `remove` takes everything out."""
    copies, bullets = skills.copies(target, remove), [] if remove else rules.bullets(target)
    lines = within_budget(bullets)
    changes = [*(change for copy in copies for change in copy.changes), *rules.changes(target, lines)]
    if remove or hook is not None:
        changes += hooks.changes(target, hooks.command(target, hook_options) if hook else None)
    given = bullets_in(lines)
    return Plan(target, copies, given, len(bullets) - len(given), changes)
