"""Where a need stands, as the lead makes it out from the mail that it has in view."""

from dataclasses import dataclass, field

from factory.minds.simulated.view import View
from factory.transcript.criteria import criteria_in, criterion_line, flagged_in
from factory.transcript.mail import Mail


@dataclass
class Piece:
    task: str
    owner: str
    is_validation: bool
    criteria: dict[str, None] = field(default_factory=dict)
    requests: list[Mail] = field(default_factory=list)
    # What has come back since my last request.
    answer: Mail | None = None


class Thread:
    def __init__(self, view: View, need: str) -> None:
        self.title = need
        self.criteria: dict[str, str] = {}
        self.pieces: dict[str, Piece] = {}
        # What the customer has asked to be changed since my last request.
        self.complaints: list[Mail] = []
        self.is_closed = False
        # Whether I have put a question to the customer.
        self.has_asked = False
        for mail in view.thread(need):
            if view.roster.get(mail.sender) == "customer":
                self._from_customer(mail)
            elif mail.sender == view.name:
                self._from_me(mail)
            elif mail.task in self.pieces and mail.status in ("done", "pass", "fail", "question"):
                self.pieces[mail.task].answer = mail

    @property
    def builds(self) -> list[Piece]:
        return [piece for piece in self.pieces.values() if not piece.is_validation]

    @property
    def validation(self) -> Piece | None:
        return next((piece for piece in reversed(self.pieces.values()) if piece.is_validation), None)

    @property
    def unassigned(self) -> list[str]:
        return [name for name in self.criteria if not any(name in piece.criteria for piece in self.builds)]

    @property
    def awaits_validation(self) -> bool:
        """Whether a builder has been asked for something since the validator last was."""
        asked_at = self.validation.requests[-1].number if self.validation else -1
        return asked_at < max((piece.requests[-1].number for piece in self.builds), default=0)

    def quoted(self, criteria: list[str]) -> list[str]:
        return [criterion_line(name, self.criteria[name]) for name in criteria if name in self.criteria]

    def _from_customer(self, mail: Mail) -> None:
        self.criteria |= criteria_in(mail.body)
        for name in flagged_in(mail.body, "dropped"):
            self.criteria.pop(name, None)
        self.has_asked |= mail.status == "answer"
        if mail.status == "need":
            self.title = mail.subject
        elif mail.status == "rework":
            self.complaints.append(mail)
            self.is_closed = False

    def _from_me(self, mail: Mail) -> None:
        self.has_asked |= mail.status == "question"
        if mail.status == "closed":
            self.is_closed, self.complaints = True, []
        elif mail.status == "assign":
            self.pieces[mail.task] = Piece(mail.task, mail.to, mail.subject.startswith("Validate"))
        if mail.task in self.pieces and mail.status in ("assign", "rework", "answer"):
            piece = self.pieces[mail.task]
            piece.criteria |= dict.fromkeys(criteria_in(mail.body))
            piece.requests.append(mail)
            piece.answer, self.complaints = None, []
