"""The parts of the world, made for one run. Whoever builds on them hands each class only those that it uses."""

from contextlib import ExitStack, closing
from pathlib import Path

from factory.settings import CurrentSettings
from factory.transcript.mail import CUSTOMER
from factory.world.clock import Clock
from factory.world.ending import Ending
from factory.world.faults import Faults
from factory.world.git.push_relay import PushRelay
from factory.world.git.pushes import PushWatch
from factory.world.git.repos import Origin
from factory.world.log import EventLog
from factory.world.mail.delivery import Delivery
from factory.world.mail.post import Post
from factory.world.mail.smtp import MailServer
from factory.world.mail.tasks import TaskBoard
from factory.world.past import Past
from factory.world.serving.server import ModelServer
from factory.world.shell.shell import Shell
from factory.world.workspace import Workspace


class World:
    def __init__(
        self,
        folder: Path,
        project: Path,
        settings: CurrentSettings,
        cleanup: ExitStack,
        *,
        sandboxed: bool,
        log_file: Path | None = None,
        past: Past | None = None,
    ) -> None:
        """`project` holds the files that origin starts with. `cleanup` stops what is started here."""
        self.folder = folder
        self.settings = settings
        self._cleanup = cleanup
        self.clock = Clock(0.0)
        self.log = cleanup.enter_context(closing(EventLog(log_file, self.clock, past or Past())))
        self.ending = Ending(self.clock)
        self.faults = Faults(self.clock, settings, self.log)
        self.server = ModelServer(self.clock, settings, self.log)
        self.shell = cleanup.enter_context(closing(Shell(settings, sandboxed)))

        self.origin = Origin.create(folder / "origin.git", project, CUSTOMER, keeps_branches=self.log.past.is_version_1)
        cleanup.callback(self.origin.repository.free)
        self.relay = cleanup.enter_context(closing(PushRelay(self.shell.scratch / "door", self.origin.path)))
        self.pushes = PushWatch(self.origin, self.log)

        self.board = TaskBoard(self.log)
        self.smtp = cleanup.enter_context(closing(MailServer(folder / "mail", [CUSTOMER])))
        self.delivery = Delivery(self.faults, self.ending, settings, self.clock)
        self.post = Post(self.clock, self.log, self.smtp, self.board, self.delivery.deliver)

    def workspace_for(self, agent: str) -> Workspace:
        workspace = Workspace(agent, self.folder, self.origin, self.relay, self.shell, self.clock)
        return self._cleanup.enter_context(closing(workspace))
