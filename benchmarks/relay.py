"""A mind that hands each turn to a player through a folder, so that a person or another model can play a whole team.

    RELAY=DIR factory run hub --mind benchmarks/relay.py:Relay --out RUN &
    python -c 'from benchmarks.relay import *; table = Table("DIR"); table.play("lead", bash("ls")); table.show()'

`show` prints what each waiting agent has not been shown yet. `play` queues an agent's next reply.
"""

import json
import os
import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import factory

Call = dict[str, Any]


class Relay:
    def __init__(self) -> None:
        self._folder = Path(os.environ["RELAY"])
        self._folder.mkdir(parents=True, exist_ok=True)
        self._shown: set[tuple[str, str]] = set()
        self._lock = threading.Lock()

    def respond(self, messages: Sequence[factory.Message], tools: Sequence[factory.Tool]) -> factory.Reply:
        agent = re.findall(r"You are ([\w-]+)", messages[0].text)[0]
        with self._lock, (self._folder / f"{agent}.unseen").open("a") as unseen:
            unseen.write(self._news(agent, messages, tools))
        waiting = self._folder / f"{agent}.waiting"
        while not (queued := sorted(self._folder.glob(f"{agent}.*.reply"))):
            waiting.touch()
            time.sleep(0.1)
        waiting.unlink(missing_ok=True)
        reply = json.loads(queued[0].read_text())
        queued[0].unlink()
        calls = (factory.ToolCall("relayed", call["name"], call["arguments"]) for call in reply["calls"])
        return factory.Reply(reply["text"], tuple(calls))

    def _news(self, agent: str, messages: Sequence[factory.Message], tools: Sequence[factory.Tool]) -> str:
        lines = []
        if not any(message.role == "assistant" for message in messages):
            lines.append("(a new session: this agent remembers nothing from before)")
            # Of a system prompt, only the paragraphs that are new to the player.
            paragraphs = [p for p in messages[0].text.split("\n\n") if ("", p) not in self._shown or _is_memory(p)]
            lines += paragraphs
            self._shown |= {("", paragraph) for paragraph in paragraphs}
        for tool in (tool for tool in tools if tool.required or ("tool", tool.name) not in self._shown):
            self._shown.add(("tool", tool.name))
            lines.append(f"tool {tool.name}({', '.join(tool.parameters['properties'])}): {tool.description}")
        last = max((index for index, message in enumerate(messages) if message.role == "assistant"), default=0)
        lines += [f"[{call.name}] {call.output}" for call in messages[last].calls]
        return "\n".join([*lines, *(message.text for message in messages[last + 1 :]), ""])


def _is_memory(paragraph: str) -> bool:
    """Whether it lists rules or skills, which a player must see in each session that has them."""
    return paragraph.startswith("- ") and not re.match(r"- (?:`|check:|\w+: \S+@)", paragraph)


class Table:
    """The player's side of the folder."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)

    def play(self, agent: str, *calls: Call, text: str = "", done: bool = False) -> None:
        """Queues a reply. With `done`, a reply with no call follows, which ends the agent's work on its mail."""
        replies = [{"text": text, "calls": calls}] * bool(calls) + [{"text": text or "Done.", "calls": []}] * done
        for reply in replies:
            (draft := self._folder / f"{agent}.draft").write_text(json.dumps(reply))
            draft.rename(self._folder / f"{agent}.{time.time_ns()}.reply")

    def show(self, patience_seconds: float = 30) -> None:
        """Waits until the run needs the player, and prints what happened meanwhile."""
        deadline, calm = time.monotonic() + patience_seconds, 0
        while calm < 8 and time.monotonic() < deadline:
            time.sleep(0.1)
            calm = calm + 1 if self._waiting() else 0
        for file in sorted(self._folder.glob("*.unseen")):
            print(f"\n===== {file.stem} =====\n{file.read_text()}")
            file.unlink()
        print(f"Waiting for a reply: {', '.join(self._waiting()) or 'nobody; the run is busy or over'}")

    def _waiting(self) -> list[str]:
        agents = (file.stem for file in sorted(self._folder.glob("*.waiting")))
        return [agent for agent in agents if not any(self._folder.glob(f"{agent}.*.reply"))]


def call(name: str, **arguments: object) -> Call:
    return {"name": name, "arguments": arguments}


def bash(command: str) -> Call:
    return call("bash", command=command)


def mail(to: str, task: str, status: str, subject: str, body: str) -> Call:
    address = to if "@" in to else f"{to}@factory.test"
    return call("send_mail", to=address, task=task, status=status, subject=subject, body=body)
