"""Asking the forum about a trap, and posting the way past one."""

import re

from factory.english.rules import quoted_commands
from factory.minds.simulated.actions import Doing, Post, ReadForum, do
from factory.minds.simulated.handler import MailHandler


def look_up(error: str) -> Doing[list[str]]:
    """The address of the first post on this error that nobody has corrected, and then its commands. Or nothing."""
    for post in (yield from do(ReadForum(error))).output.split("\n\n"):
        head, _, text = post.partition("\n")
        if (address := re.match(r"post-\w+", head)) and "corrected by" not in head and error in text:
            return [address[0], *quoted_commands(text.replace(error, ""))]
    return []


def post_remedy(handler: MailHandler, corrects: str) -> Doing[None]:
    """`corrects` is a post whose advice did not help."""
    remedies = list(handler.view.remedies())
    if remedies and handler.attention.keeps("share-remedies"):
        yield from do(Post("A trap in the checks", f"{remedies[-1].error}\n{remedies[-1].as_rule}", corrects))
