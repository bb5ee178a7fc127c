import pytest

from factory.memory.memory import Memory
from factory.transcript.messages import ToolCall
from factory.transcript.sent_mail import bodies_sent_by
from tests.learner.sessions import learn_from, ran, segment, texts, tool

SEND = "send_mail --to lead@factory.test --subject Done"


@pytest.mark.parametrize(
    ("command", "bodies"),
    [
        (f"git push && {SEND} --body 'It'\"'\"'s on origin.'", ["It's on origin."]),
        (f'{SEND} --body="One.\nTwo \\"more\\"." --status done', ['One.\nTwo "more".']),
        (f"{SEND} <<'EOF'\nOne.\nTwo.\nEOF", ["One.\nTwo."]),
        (f"cat <<EOF | {SEND}\nOne.\nEOF", ["One."]),
        (f"{SEND} --body \"$(cat <<'EOF'\nOne.\nEOF\n)\"", ["One."]),
        (f"echo 'One.' | {SEND}; {SEND} --body Two.", ["One.", "Two."]),
        (f'echo One.; {SEND} --body "$text"; {SEND} <notes.txt', []),
        (f"echo {SEND} --body Never.", []),
    ],
)
def test_the_body_of_a_mail_is_read_from_the_command_that_sent_it(command, bodies):
    assert list(bodies_sent_by(ToolCall("1", "bash", {"command": command}))) == bodies


def test_the_learner_reads_a_mail_alike_from_the_tool_and_from_the_command(tmp_path):
    body = "We decided to store the ledger in SQLite, because it needs no server."
    for name, sent in {"tool": tool("send_mail", body=body), "command": ran(f"{SEND} --body '{body}'")}.items():
        with Memory.open(tmp_path / f"{name}-memory", create=True) as memory:
            learn_from(memory, segment(tmp_path / name, 1, [sent]))
            assert texts(memory, "decision") == [body]
