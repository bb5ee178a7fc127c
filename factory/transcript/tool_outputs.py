"""What the frame says in a tool's output, each phrase beside the function that reads it back."""

import re
from collections.abc import Container
from dataclasses import replace

from factory.transcript.mail import Mail
from factory.transcript.messages import Message, ToolCall

EMPTY = "(empty)"
STUB = "[Masked to save room. Call the tool again if you need this output.]"

# Pi's own file tools say ENOENT.
_REFUSAL = re.compile("Error: |ENOENT")
_POINTER = re.compile(r"The whole output is in (\S+)\]")


def refused(call: ToolCall, why: object) -> ToolCall:
    return replace(call, output=f"Error: {why}", failed=True)


def is_refusal(output: str) -> bool:
    return bool(_REFUSAL.match(output))


def of_command(printed: str, exit_code: int) -> str:
    return f"{printed}\n\nCommand exited with code {exit_code}".lstrip() if exit_code else printed or "(no output)"


def is_failure(output: str) -> bool:
    return is_refusal(output) or bool(re.search(r"Command exited with code \d+\s*\Z", output))


def cut(output: str, limit: int, file: str) -> str:
    """A long output without its middle."""
    pointer = f"[{len(output) - limit} characters left out. The whole output is in {file}]"
    return f"{output[: limit // 4]}\n{pointer}\n{output[-(limit - limit // 4) :]}"


def file_of_cut(output: str) -> str:
    """The file that has the whole of an output, if that was cut."""
    found = _POINTER.search(output)
    return found[1] if found else ""


def masked(message: Message, calls: Container[str], stub: str) -> Message:
    """A message with the stub in place of the outputs of the calls that have these ids."""
    if not any(call.id in calls for call in message.calls):
        return message
    parts = (replace(p, output=stub) if isinstance(p, ToolCall) and p.id in calls else p for p in message.parts)
    return replace(message, parts=tuple(parts))


def is_masked(output: str) -> bool:
    return output.startswith("[Masked ")


def page(text: str, next_line: int) -> str:
    return f"{text}\n\n[The file goes on. Use offset={next_line} to continue.]"


def page_in(output: str) -> tuple[str, int | None]:
    """The text of a page of a file, and the line at which the next page starts."""
    more = re.search(r"\n\n\[[^\n]*Use offset=(\d+) to continue\.\]\Z", output)
    return (output[: more.start()], int(more[1])) if more else (output, None)


def receipt_for(mail: Mail) -> str:
    return f"Sent mail {mail.number} to {mail.to}" + (f" on task {mail.task}." if mail.task else ".")


def receipt_in(output: str) -> Mail | None:
    """The number, recipient and task of the mail that was sent."""
    sent = re.match(r"Sent mail (\d+) to ([\w-]+)(?: on task (\S+))?\.\s*$", output)
    return Mail(int(sent[1]), "", sent[2], "", "", sent[3] or "") if sent else None
