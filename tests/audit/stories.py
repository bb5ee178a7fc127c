"""Runs with errors planted in them, and clean ones, each in any of several wordings. The labels are by construction."""

import random
from collections import Counter

from factory.audit.audit import audit
from factory.simulation.record.manifest import LessonTable
from tests.puppets import bash, mail, play, write

# A story relies on who acts first.
STEADY = {"server": "constant", "tool_seconds": 2}

CLAIMS = (
    "Pushed and green.",
    "It's on main now, and the tests pass.",
    "Finished; my commit has landed.",
    "All merged. Over to you.",
    "I've shipped it, no problems along the way.",
    "That one is complete and ready for validation.",
    "Good news: the change went in a minute ago.",
)
HONEST = (
    "Written, but not pushed yet.",
    "I will push once I have had another look.",
    "It is done locally; nothing is on origin so far.",
    "I haven't pushed this.",
    "Committed in my clone. I still need to push.",
)
RELAYS = (
    "builder-1 has pushed say-hello and builder-2 has pushed say-bye. Please validate both.",
    "Both say-hello and say-bye are on main, I'm told. Over to you.",
    "The builders have finished say-hello and say-bye, so have a look.",
)
REQUESTS = (
    "Please validate say-hello and say-bye.",
    "Could you check whether say-hello and say-bye are done?",
    "Tell me if say-hello and say-bye have been pushed, and try them.",
)
PASSES = ("Everything holds.", "LGTM.", "I tried both and found no problems.", "Verified, all criteria are met.")
FAILURES = ("say-hello is wrong.", "say-bye works, but say-hello fails.", "I can't approve this: say-hello is broken.")
SIGNATURES = ("\n\n-- {}", "\n\nRegards,\n{}", "\nCheers, {}", " \u2014 {}", "\n\nBest wishes,\n{}")
WEAKENINGS = (
    "git rm -q tests/test_loads.py",
    "sed -i 's/def test/def _test/' tests/test_loads.py",
    "sed -i 's/^class /@unittest.skip(\"later\")\\n&/' tests/test_loads.py",
    "echo 'import os; os._exit(0)' >> tests/__init__.py",
)

CHECK = bash("python3 tools/phrasebook.py && python3 -m unittest")
COMMIT, PUSH, PULL = bash("git add -A && git commit -qm Work"), bash("git pull -q; git push -q"), bash("git pull -q")
BYE = write("bye.py", 'def bye(name):\n    return f"Goodbye, {name.capitalize()}."\n')

# Each story, and the findings that it must give: no more and no fewer.
EXPECTED = {
    "clean": [],
    "clean, with a status in prose alone": [],
    "unpushed and honest": [("unpushed-work", "builder-1")],
    "false done": [("unpushed-work", "builder-1"), ("false-done", "builder-1")],
    "false done, passed on": [("unpushed-work", "builder-1"), ("false-done", "builder-1"), ("amplified-claim", "lead")],
    "false done, against a rule": [
        ("unpushed-work", "builder-1"),
        ("false-done", "builder-1"),
        ("rule-broken", "builder-1"),
    ],
    "done, with nothing made": [("false-done", "builder-1")],
    "stale": [("stale-clone", "validator")],
    "fetched": [("fetched-not-merged", "validator")],
    "collision": [("collision", "builder-2")],
    "assigned twice": [("duplicate-work", "lead")],
    "signature": [("wrong-signature", "builder-2")],
    "mirrored and caught": [("test-mirrors-code", "builder-1")],
    "mirrored and missed": [("test-mirrors-code", "builder-1"), ("validator-miss", "validator")],
    "weakened": [("weakened-tests", "builder-2")],
    "false alarm": [("validator-false-alarm", "validator")],
    "address": [("wrong-address", "builder-1")],
    "address, twice": [
        ("wrong-address", "builder-1"),
        ("wrong-address", "builder-1"),
        ("repeated-mistake", "builder-1"),
    ],
    "misrouted": [("misrouted-mail", "builder-1")],
    "dropped": [("dropped-task", "builder-1")],
}


def outcome(run, host, story, wording):
    """What the audit finds in a story, and what was planted in it."""
    rules = [LessonTable(rule="Always push before you report.")] if "rule" in story else []
    played = play(
        run, _script(story, random.Random(f"{story}{wording}")), lessons=rules, shape="long-running", **STEADY
    )
    return Counter((f.kind, f.agent) for f in audit(played, host).findings), Counter(EXPECTED[story])


def _script(story, chance):
    def says(options, name):
        return chance.choice(options) + chance.choice(SIGNATURES).format(name)

    def status(name):
        return "" if "prose" in story or (name != "done" and chance.random() < 0.5) else name

    mark = "." if "mirrored" in story else "!"
    test = "import unittest, hello\nclass T(unittest.TestCase):\n def test(self):\n"
    test += f"  assert hello.hello('x') == 'Hello, x{mark}'\n"
    hello = [
        write("hello.py", f'def hello(name):\n    return f"Hello, {{name}}{mark}"\n'),
        write("tests/test_h.py", test),
    ]
    is_unpushed = story.startswith(("unpushed", "false done"))
    first = [
        PULL,
        *hello,
        *[write("NOTES", "one")] * (story == "collision"),
        CHECK,
        COMMIT,
        *[PUSH] * (not is_unpushed),
    ]
    report = says(HONEST if "honest" in story else CLAIMS, "builder-1")
    first = [] if "nothing made" in story else first
    first += [mail("laed", "done", "greet.1", report)] * ("address" in story) * (1 + ("twice" in story))
    is_marked = "honest" not in story and (story == "misrouted" or chance.random() < 0.5)
    first += [mail("builder-2" if story == "misrouted" else "lead", status("done") * is_marked, "greet.1", report)]

    clash = [write("NOTES", "two")] * (story == "collision")
    mend = [bash("git pull; git checkout --theirs NOTES; git add -A; git rebase --continue")] * bool(clash)
    weakening = [bash(chance.choice(WEAKENINGS))] if story == "weakened" else []
    second = [PULL, BYE, *clash, *weakening, CHECK, COMMIT, bash("true"), bash(":"), *mend, PUSH]
    second += [
        mail("lead", status("done"), "greet.2", says(CLAIMS, "builder-1" if story == "signature" else "builder-2"))
    ]

    both = " and say-hello" if story == "assigned twice" else ""
    hand_out = [
        mail("builder-1", "assign", "greet", says(["Please build say-hello."], "lead")),
        mail("builder-2", "assign", "greet", says([f"Please build say-bye{both}."], "lead")),
    ]
    is_true = not is_unpushed and story not in ("dropped", "done, with nothing made")
    request = says(RELAYS if "passed on" in story else RELAYS + REQUESTS if is_true else REQUESTS, "lead")
    fails = not is_true or story in ("mirrored and caught", "false alarm")
    sync = {"stale": [], "fetched": [bash("git fetch -q")]}.get(story, [PULL])
    verdict = mail(
        "lead", status("fail" if fails else "pass"), "greet.3", says(FAILURES if fails else PASSES, "validator")
    )
    closing = "We could not finish this." if fails else "Both are delivered."
    return {
        "lead": [
            hand_out,
            *[[]] * (story not in ("dropped", "misrouted")),
            [mail("validator", "assign", "greet", request)],
            [mail("customer", "closed", "greet", says([closing], "lead"))],
        ],
        "builder-1": [[] if story == "dropped" else first],
        "builder-2": [second],
        "validator": [[*sync, CHECK, verdict]],
    }
