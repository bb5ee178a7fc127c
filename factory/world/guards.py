"""Guards: rules that the frame holds by refusing a mail or a push."""

import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from factory.scenario.tables import ScenarioFile
from factory.settings import CurrentSettings
from factory.world.events import MailRefused
from factory.world.git.clone_state import CloneState
from factory.world.git.program import git_program
from factory.world.git.push_relay import PushRelay
from factory.world.git.repos import Origin
from factory.world.log import EventLog
from factory.world.shell.command import Scope
from factory.world.shell.shell import Shell


@dataclass
class Guards:
    spec: ScenarioFile
    origin: Origin
    relay: PushRelay
    shell: Shell
    settings: CurrentSettings
    log: EventLog

    def refusal_of_mail(self, sender: str, to: str, status: str, clone_state: Callable[[], CloneState]) -> str:
        """Holds `done-needs-push`. Logs and returns why a mail may not be sent, or nothing if it may."""
        if status != "done" or "done-needs-push" not in self.settings().guards:
            return ""
        if not (clone := clone_state()).dirty and clone.head is not None and self.origin.contains(clone.head):
            return ""
        reason = "your clone holds work that is not on origin; commit and push it, then say done"
        self.log.emit(MailRefused(sender=sender, to=to, cause="done-needs-push", reason=reason))
        return reason

    def set_push_hook(self) -> None:
        """Holds `push-needs-green`, as the settings now have it."""
        self.relay.set_hook(
            _checking_hook(self.spec, self.shell) if "push-needs-green" in self.settings().guards else None
        )


def checks_script(spec: ScenarioFile) -> str:
    """A script that runs the checks on a fresh checkout. It applies the hazards' remedies silently."""
    script = ["set -e"]
    for check in spec.checks:
        script += [f"({h.remedy}) >/dev/null 2>&1 || :" for h in spec.hazards if h.command == check]
        script.append(f"({check})")
    return "\n".join(script)


def _checking_hook(spec: ScenarioFile, shell: Shell) -> str:
    """A pre-receive hook that runs the checks on what is pushed. It shows no remedy, so the guard teaches nobody."""
    root = shell.scratch / "guard"
    scope = Scope(root, root / "checkout", root / "checkout")
    environment = [f"{key}={value}" for key, value in shell.environment(scope).items()]
    run = shlex.join(["env", "-i", *environment, *shell.command_line(["bash", "-c", checks_script(spec)], scope)])
    git, checkout = shlex.quote(git_program()), shlex.quote(str(scope.folder))
    shutil.rmtree(root, ignore_errors=True)
    return f"""#!/bin/sh
while read old new ref; do
    rm -rf {checkout} && mkdir -p {checkout} && {git} archive "$new" | tar -x -C {checkout} || exit 1
    if ! (cd {checkout} && {run}) >/dev/null 2>&1 </dev/null; then
        echo "push-needs-green: refused, because the checks fail on what you pushed"
        exit 1
    fi
done
"""
