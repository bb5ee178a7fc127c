"""The tools as a mind is told of them."""

from typing import Any

from factory.settings import Settings
from factory.transcript.mind import Tool

STATUSES = ("assign", "rework", "done", "pass", "fail", "question", "answer", "note", "closed")


def _tool(name: str, description: str, optional: dict[str, Any] | None = None, **required: str) -> Tool:
    properties = {key: {"type": "string", "description": text} for key, text in required.items()}
    schema = {"type": "object", "properties": properties | (optional or {}), "required": list(required)}
    return Tool(name, description, schema)


TOOLS = (
    _tool("bash", "Run a shell command in your clone. There is no network.", command="The command."),
    _tool("git", "Run git in your clone.", args="What follows `git`, such as `status -sb`."),
    _tool(
        "read",
        "Read a text file.",
        {
            "offset": {"type": "integer", "description": "The line to start from, counted from 1."},
            "limit": {"type": "integer", "description": "How many lines."},
        },
        path="Relative to your clone.",
    ),
    _tool("write", "Create or replace a file.", path="Relative to your clone.", content="All of its text."),
    _tool(
        "edit",
        "Replace one passage of a file.",
        path="Relative to your clone.",
        old="The passage, which must occur exactly once.",
        new="What takes its place.",
    ),
    _tool(
        "send_mail",
        "Send a mail to one teammate or to the customer.",
        {
            "task": {"type": "string", "description": "The X-Task that the mail is about."},
            "status": {"type": "string", "enum": list(STATUSES)},
        },
        to="A full address.",
        subject="One line.",
        body="Plain text, signed with your name.",
    ),
    _tool("recall", "Search what was learned in earlier sessions.", query="A question or a few words."),
)

FORUM_TOOLS = (
    _tool("read_forum", "Read the team's forum of findings.", query="A few words, or a post's address."),
    _tool(
        "post",
        "Post a finding to the team's forum, under your name. It cannot be changed afterwards.",
        {
            "cites": {"type": "string", "description": "Addresses of posts that it builds on, with commas between."},
            "corrects": {"type": "string", "description": "The address of a post that was wrong."},
        },
        title="One line.",
        body="What you found, and how you know.",
    ),
)


def tools_for(settings: Settings) -> tuple[Tool, ...]:
    return (*TOOLS, *FORUM_TOOLS) if settings.forum else TOOLS


_STRINGS = {"type": "array", "items": {"type": "string"}}
_SKILL = {
    "type": "object",
    "properties": {"trigger": {"type": "string"}, "steps": _STRINGS},
    "required": ["trigger", "steps"],
}
REMEMBER = Tool(
    "remember",
    "Keep rules and skills for your later sessions, and retire skills by name. Any list may be empty.",
    {
        "type": "object",
        "properties": {"rules": _STRINGS, "skills": {"type": "array", "items": _SKILL}, "retire": _STRINGS},
        "required": ["rules", "skills"],
    },
    required=True,
)
