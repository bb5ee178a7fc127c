import pytest

from factory.transcript.messages import ToolCall
from factory.transcript.sent_mail import bodies_sent_by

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
