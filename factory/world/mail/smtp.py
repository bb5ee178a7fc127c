"""An SMTP server on a loopback port that delivers into Maildirs, and the client that sends to it."""

import asyncio
import smtplib
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aiosmtpd.smtp import SMTP, Envelope, Session

from factory.errors import HostFailure, could_be_a_slip, nearest
from factory.transcript.mail import DOMAIN, address_of

_NO_IDLE_TIMEOUT_SECONDS = 365 * 86_400


class Undeliverable(Exception):
    """The server's refusal, with its code."""


class MailServer:
    def __init__(self, root: Path, names: Iterable[str]) -> None:
        self._root = root
        self._names: list[str] = []
        self._delivered: list[Path] = []
        self._failure: OSError | None = None
        for name in names:
            self.add_mailbox(name)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="smtp", daemon=True)
        self._thread.start()
        # Started on the loop's own thread, because the caller's may be running another, as in a notebook.
        listening = self._loop.create_server(self._greet, "127.0.0.1", 0)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self._client = smtplib.SMTP("127.0.0.1", self._server.sockets[0].getsockname()[1], DOMAIN)
        # The run's own connection is the only one, so nobody else on this machine can mail into it.
        self._loop.call_soon_threadsafe(self._server.close)

    def add_mailbox(self, name: str) -> None:
        self._names.append(name)
        for folder in ("cur", "new", "tmp"):
            (self._root / name / folder).mkdir(parents=True, exist_ok=True)

    def send(self, sender: str, to: str, content: bytes) -> Path:
        """Returns the file that the mail landed in."""
        try:
            self._client.sendmail(sender, [to], content)
        except smtplib.SMTPRecipientsRefused as refusal:
            code, reason = refusal.recipients[to]
            raise Undeliverable(f"{code} {reason.decode()}") from None
        except smtplib.SMTPResponseException as refusal:
            if self._failure:
                raise HostFailure(f"{self._root}: a mail cannot be stored: {self._failure.strerror}") from None
            raise Undeliverable(f"{refusal.smtp_code} {refusal.smtp_error!r}") from None
        return self._delivered[-1]

    def close(self) -> None:
        self._client.close()
        asyncio.run_coroutine_threadsafe(_finish_other_tasks(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _greet(self) -> SMTP:
        return SMTP(self, hostname=DOMAIN, timeout=_NO_IDLE_TIMEOUT_SECONDS, loop=self._loop)

    async def handle_RCPT(self, _: SMTP, __: Session, envelope: Envelope, address: str, ___: Any) -> str:
        if address.lower() not in map(address_of, self._names):
            name = address.partition("@")[0]
            likely = [known for known in self._names if could_be_a_slip(name, known)]
            meant = address_of(nearest(name, likely) or "")
            advice = f"Did you mean {meant}?" if likely else f"There are: {', '.join(map(address_of, self._names))}."
            return f"550 5.1.1 No such mailbox: {address}. {advice}"
        envelope.rcpt_tos.append(address.lower())
        return "250 OK"

    async def handle_DATA(self, _: SMTP, __: Session, envelope: Envelope) -> str:
        assert isinstance(envelope.content, bytes)
        maildir = self._root / envelope.rcpt_tos[0].partition("@")[0]
        # A Maildir has no order of its own, so names carry it.
        name = f"{len(self._delivered) + 1:06}.{DOMAIN}"
        try:
            (maildir / "tmp" / name).write_bytes(envelope.content.replace(b"\r\n", b"\n"))
            self._delivered.append((maildir / "tmp" / name).rename(maildir / "new" / name))
        except OSError as error:
            self._failure = error
            return "452 4.3.1 The mail cannot be stored"
        return "250 OK"


async def _finish_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
