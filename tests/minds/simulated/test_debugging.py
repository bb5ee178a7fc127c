"""An early mistake that nobody noticed comes to light in a later need."""

import pytest

from tests.support import FLAWLESS, events, scenario_copy

WELCOME = """
[[needs]]
id = "welcome"
title = "Welcome"
after = "greet"
criteria = [{ id = "say-welcome", text = "`welcome(name)` adds ` Come in.` to the greeting." }]

# With no validator, nobody checks the first need again.
[[team]]
name = "lead"
role = "lead"

[[team]]
name = "builder"
role = "builder"
"""
BANK = '''
version = 1

[criteria.say-welcome]
after = ["say-hello"]
edits = [{ file = "welcome.py", new = "from hello import hello\\nwelcome = lambda name: hello(name) + ' Come in.'\\n" }]
test_file = "tests/test_welcome.py"
test = """
import unittest
from welcome import welcome

class Test(unittest.TestCase):
    def test_welcome(self):
        self.assertEqual(welcome("Al"), "Hello, Al! Come in.")
"""
'''
WRONG_HELLO = 'def hello(name):\n    return f"Hello, {name}."\n'


@pytest.mark.parametrize(("errors", "is_mended"), [(0, True), (1, False)])
def test_a_builder_traces_its_failing_test_to_the_code_beneath(run, tmp_path, errors, is_mended):
    folder = scenario_copy(tmp_path, WELCOME)
    (folder / "bank/welcome.toml").write_text(BANK)
    (folder / "repo/hello.py").write_text(WRONG_HELLO)
    played = run(folder, profile=FLAWLESS | {"coding_error_rate": errors}, learning="none")
    mends = [
        tool for tool in events(played, "tool") if tool.arguments.get("path") == "hello.py" and tool.name != "read"
    ]
    assert ("The checks pass." in events(played, "mail", task="welcome.1", status="done")[0].body) == is_mended
    assert bool(mends) == is_mended
    assert all(tool.seq > events(played, "mail", task="welcome.1")[0].seq for tool in mends)
