"""A mind that plays a script, for putting a team through things that the simulated mind would not do."""

import re

from factory.transcript.messages import ToolCall
from factory.transcript.mind import Reply

MIND = f"{__file__}:Puppet"
# By agent: for each batch of mail in turn, its replies. A run loads this file afresh, so it looks here by name.
SCRIPTS = {}


class Puppet:
    def respond(self, messages, tools):
        from tests.puppets import SCRIPTS

        batches = SCRIPTS.get(re.match(r"You are ([\w-]+)", messages[0].text)[1], [])
        if not batches or not batches[0]:
            del batches[:1]
            return Reply("That is all.")
        step = batches[0].pop(0)
        return step if isinstance(step, Reply) else Reply(calls=(step,))


def play(run, script, scenario="greeter", **settings):
    SCRIPTS.clear()
    SCRIPTS.update({agent: [list(batch) for batch in batches] for agent, batches in script.items()})
    return run(scenario, **{"mind": MIND, "learning": "none", "max_reminders": 0, "slots": 8} | settings)


def call(name, **arguments):
    return ToolCall("id", name, arguments)


def bash(command):
    return call("bash", command=command)


def write(path, content):
    return call("write", path=path, content=content)


def mail(to, status, task, body, subject="Greetings"):
    address = to if "@" in to else f"{to}@factory.test"
    return call("send_mail", to=address, subject=subject, body=body, task=task, status=status)
