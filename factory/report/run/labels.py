"""What to call an event in a link to it."""

from factory.wording import clock, gist
from factory.world import events as e


def label_of(event: e.Stamped) -> str:
    return f"{_name_of(event)} at {clock(event.t)}"


def _name_of(event: e.Stamped) -> str:
    match event:
        case e.MailSent():
            return f"{event.sender}'s {f'{event.status} ' if event.status else ''}mail to {event.to}"
        case e.MailRefused():
            return f"{event.sender}'s refused mail to {event.to}"
        case e.Pushed():
            return f"{event.agent}'s push of {event.new[:7]}"
        case e.ToolRan():
            argument = gist(str(next(iter(event.arguments.values()), "")), 48)
            return f"{event.agent}'s {event.name} call \u201c{argument}\u201d"
        case e.MailTaken():
            return f"{event.agent} taking up {_mails(event.mails)}"
        case e.MailHandled():
            return f"{event.agent} finishing with {_mails(event.mails)}"
        case e.HazardHit():
            return f"{event.agent} hitting the hazard {event.hazard}"
        case e.TurnStarted() | e.TurnEnded():
            return f"a turn of {event.session}"
        case e.MessageAdded():
            return f"message {event.message['number']} of {event.session}"
        case e.SessionStarted():
            return f"the start of {event.session}"
        case e.SessionEnded():
            return f"the {'loss' if event.lost else 'end'} of {event.session}"
        case e.NeedArrived():
            return f"the arrival of the need {event.need}"
        case e.NeedDelivered():
            return f"the closing of the need {event.need}"
        case e.FaultStruck():
            return f"the fault {event.fault} striking {event.agent}"
        case e.Archived():
            return f"the archiving of {event.session}"
        case e.InSession():
            return f"a {event.kind} in {event.session}"
    return f"the {event.kind.replace('-', ' ')}"


def _mails(numbers: list[int]) -> str:
    return f"mail{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
