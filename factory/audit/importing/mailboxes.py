"""Outside mail: Maildirs, mbox files, .eml files and the inboxes of Claude Code's teams, anywhere under a folder."""

import email
import email.policy
import email.utils
import json
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import Path

from factory.errors import BadInput
from factory.transcript.formats import inboxes
from factory.world.events import MailRefused, MailSent

MAX_MAIL_BYTES = 32 * 1024 * 1024


def read_mail(folder: Path) -> list[tuple[MailSent | MailRefused, bytes]]:
    """Each mail once, however many boxes hold it, as an event whose `t` is Unix time, and as it was stored."""
    found: dict[str | bytes, tuple[EmailMessage, bytes, float]] = {}
    for path, raw in _stored(folder):
        message = email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default)
        try:
            date = email.utils.parsedate_to_datetime(str(message["Date"]))
        except (ValueError, TypeError):
            raise BadInput(f"{path}: a mail has no readable Date header, so it cannot be put in order") from None
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
        found.setdefault(str(message.get("Message-ID", "")).strip() or raw, (message, raw, seconds))

    events: list[tuple[MailSent | MailRefused, bytes]] = []
    tasks: dict[str, str] = {}
    for message, raw, seconds in sorted(found.values(), key=lambda mail: mail[2]):
        sender, body = next(iter(_names(message, "From")), "unknown"), _body(message)
        recipients = _names(message, "To") or ["unknown"]
        task = _header(message, "X-Task") or tasks.get(_header(message, "In-Reply-To"), "")
        tasks[_header(message, "Message-ID") or "none"] = task
        if sender in ("mailer-daemon", "postmaster"):
            failed = re.search(r"[\w.+-]+@[\w.-]+\w", _header(message, "X-Failed-Recipients") or body)
            to = failed[0] if failed else "an address"
            events.append(
                (MailRefused(t=seconds, sender=recipients[0], to=to, cause="address", reason=body[:300]), raw)
            )
            continue
        subject, status = _header(message, "Subject"), _header(message, "X-Status").lower()
        sent = MailSent(
            t=seconds,
            number=len(events) + 1,
            sender=sender,
            to=recipients[0],
            subject=subject,
            body=body,
            task=task,
            # mbox readers keep one-letter flags of their own under this name.
            status=status if len(status) > 3 else "",
        )
        events.append((sent, raw))
    return events


def plain_name(text: str) -> str:
    """A name that is safe as a folder's."""
    return re.sub(r"[^\w-]+", "-", text.lower()).strip("-")[:64] or "unknown"


def _stored(folder: Path) -> Iterator[tuple[Path, bytes]]:
    for path in [folder] if folder.is_file() else sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            is_mbox = file.read(5) == b"From "
        if is_mbox:
            with closing(mailbox.mbox(path, create=False)) as box:
                yield from ((path, box.get_bytes(key)) for key in box.iterkeys())
        elif path.parent.name in ("cur", "new") or path.suffix.lower() == ".eml":
            if path.stat().st_size > MAX_MAIL_BYTES:
                raise BadInput(f"{path}: larger than the limit of {MAX_MAIL_BYTES:,} bytes")
            if not path.name.startswith("."):
                yield path, path.read_bytes()
        elif inboxes.holds(path):
            yield from ((path, raw) for raw in _inbox(path))


def _inbox(path: Path) -> Iterator[bytes]:
    """The messages of a team member's inbox, which is a JSON list named after the member, as mails."""
    try:
        for letter in json.loads(path.read_bytes()):
            message = EmailMessage()
            message["From"], message["To"] = (f"{plain_name(name)}@team" for name in (letter["from"], path.stem))
            message["Date"] = datetime.fromisoformat(letter["timestamp"])
            message["Subject"] = " ".join(letter.get("summary", "").split())
            message.set_content(letter["text"])
            yield message.as_bytes()
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise BadInput(f"{path}: not an inbox: expected a list of objects with from, text and timestamp") from None


def _header(message: EmailMessage, name: str) -> str:
    return " ".join(str(message.get(name, "")).split())


def _names(message: EmailMessage, header: str) -> list[str]:
    addresses = email.utils.getaddresses([_header(message, header)])
    return [plain_name(address.partition("@")[0]) for _, address in addresses if address]


def _body(message: EmailMessage) -> str:
    part = message.get_body(("plain", "html"))
    content = part.get_payload(decode=True) if part else b""
    assert isinstance(content, bytes)
    try:
        text = content.decode(part.get_content_charset() or "utf-8" if part else "utf-8", "replace")
    except LookupError:
        text = content.decode(errors="replace")
    return text.replace("\r\n", "\n").strip()
