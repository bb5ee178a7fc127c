import argparse
from dataclasses import asdict
from pathlib import Path

from factory.cli import options
from factory.cli.terminal.output import say, say_json
from factory.errors import BadInput
from factory.transcript.messages import Message
from factory.wording import gist

_FATES = {
    "in-context": "It was in context, in message {message}, and was not acted on.",
    "masked": "It was in an output in message {message}, which was masked at event {event}.",
    "compacted": "It was in message {message}, and the compaction at event {event} dropped it.",
    "session-ended": "It was in message {message} of session {session}, which ended at event {event}.",
    "other-session": "It was in message {message} of session {session}, which shares no context with this one.",
    "never-seen": "The agent had never seen it, so no boundary is to blame.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="a run's folder")
    parser.add_argument("finding", help="an id from `factory audit`, such as F3 or R1")
    parser.add_argument("--full", action="store_true", help="print each message whole")
    options.add_host(parser, stored=True)


def main(args: argparse.Namespace) -> int:
    from factory.audit.audit import audit
    from factory.audit.why import event_before_session, explain, possible_causes
    from factory.simulation.record.folder import RunFolder

    run = RunFolder(args.run)
    result, name = audit(run, options.host_from(args)), args.finding.upper()
    findings = {finding.id: finding for finding in result.findings}
    finding = next((f for f in (*result.findings, *result.relapses) if f.id in (name, f"F{name}")), None)
    if finding is None:
        known = f"its findings are F1 to F{len(findings)}" if findings else "it has no findings"
        raise BadInput(f"{args.run}: there is no finding {args.finding!r}; {known}")
    why = explain(run, finding)
    if args.json:
        context = [message.to_json() for message in why.context]
        say_json({"mind": run.mind, "finding": asdict(finding), **vars(why), "turn": why.turn.seq, "context": context})
        return 0
    say(f"{finding.id} {finding.kind}: {finding.detail} (mind: {run.mind})\n")
    say(f"At event {why.turn.seq}, session {why.turn.session} had in context:")
    for message in why.context:
        text = _text_of(message) if args.full else gist(_text_of(message), 100)
        say(f"{message.number:>5} {message.name or message.role:<10} {text}")
    session, number = why.seen_in or ("", 0)
    say(f"\nIt needed {why.needed}. " + _FATES[why.fate].format(session=session, message=number, event=why.dropped_at))
    for cause in possible_causes(run, finding, findings.values()):
        say(f"Earlier on the same mail: {cause.id} {cause.kind}, which may be the cause.")
    at = event_before_session(run, why.turn.session)
    say(f"What if it had known? factory fork {args.run} --at {at} --lesson TEXT --out DIR")
    return 0


def _text_of(message: Message) -> str:
    calls = (f"{call.name} {call.arguments_json}\n{call.output}" for call in message.calls)
    return "\n".join(filter(None, (message.text, *calls)))
