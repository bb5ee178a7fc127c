"""Small transcripts for the learner's tests."""

import json
from dataclasses import replace

from factory.learner.service.worker import learn
from factory.memory.memory import Memory
from factory.transcript.archive import Segment, write_segment
from factory.transcript.formats import session_files
from factory.transcript.mail import Mail
from factory.transcript.messages import Message, Text, ToolCall
from factory.transcript.wire import messages_to_openai

TESTS = "python3 -m unittest"
STALE = "RuntimeError: the search index is stale (IDX-41)"
REINDEX = "python3 tools/reindex.py"


def user(text, name=None):
    return Message("user", (Text(text),), name)


def agent(text):
    return Message("assistant", (Text(text),))


def mail(sender, body):
    return user(Mail(1, sender, "ada", "A word", body).render(), sender)


def tool(name, output="", failed=False, **arguments):
    return Message("assistant", (ToolCall("call", name, arguments, output, failed),))


def ran(command, output=""):
    return tool("bash", output, command=command)


def broke(command, output):
    return tool("bash", f"{output}\n\nCommand exited with code 1", True, command=command)


def edited(path="hub/cli.py"):
    return tool("edit", "Edited.", path=path, old="a", new="b")


def suite_fails(error=STALE):
    trace = f'Traceback (most recent call last):\n  File "test_a.py", line 3\n    check()\n{error}'
    return broke(TESTS, f"E.\n{'=' * 20}\nERROR: test_a (test_a.A.test_a)\n{trace}\n\nRan 2 tests\n\nFAILED (errors=1)")


def suite_passes():
    return ran(TESTS, "..\nRan 2 tests\n\nOK")


def hazard(remedy=REINDEX):
    return [
        suite_fails(),
        ran("grep -rn IDX-41 .", "docs/index.md:3: IDX-41"),
        ran("python3 tools/clean.py"),
        suite_fails(),
        ran(remedy, "done"),
        suite_passes(),
    ]


def segment(folder, order, messages, name="ada", session=None, index=1, start=1):
    folder.mkdir(exist_ok=True)
    numbered = tuple(replace(message, number=n) for n, message in enumerate(messages, start))
    return write_segment(
        folder, Segment("run", session or f"{name}-{order}", index, order, name, "builder", "m", (), numbered)
    )


def jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def chat(path, messages, timestamp=None):
    extra = {"timestamp": timestamp} if timestamp else {}
    return jsonl(path, [{**record, **extra} for record in messages_to_openai(messages)])


def learn_from(memory: Memory, *paths, extractor=None):
    return learn(memory, session_files(paths), extractor)


def texts(memory, kind, status="active"):
    return [item.text for item in memory.items([kind]) if item.status == status]


def claude(kind, content, uuid, **more):
    """A line of a Claude Code session."""
    return {"type": kind, "uuid": uuid, "sessionId": "one", "message": {"role": kind, "content": content}, **more}


def claude_call(uuid, name, output, failed=False, **arguments):
    """The two lines of a call and its result."""
    result = {"type": "tool_result", "tool_use_id": uuid, "content": output, "is_error": failed}
    call = {"type": "tool_use", "id": uuid, "name": name, "input": arguments}
    return [claude("assistant", [call], uuid), claude("user", [result], f"{uuid}-result")]
