"""Dates are ISO strings, so they sort and compare as they are.

Periods that run forward (lead times, terms, deadlines) are in working days. Ages are in calendar days.
"""

import datetime

from depot.errors import Invalid

SATURDAY = 5


def system_today():
    """Only the command line calls this. Everything else reads `depot.today`."""
    return datetime.date.today().isoformat()


def parse(text, what="date"):
    try:
        day = datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise Invalid(f"{what} must be written as 2026-03-31, not {text!r}") from None
    return day.isoformat()


def add_days(day, count):
    """Calendar days."""
    return _text(_number(day) + count)


def days_between(first, last):
    """Calendar days. Negative if `last` comes first."""
    return _number(last) - _number(first)


def is_working_day(depot, day):
    return _is_worked(_number(day), _holidays(depot))


def add_working_days(depot, day, count):
    """The day on which `count` working days after `day` have passed."""
    holidays = _holidays(depot)
    number = _number(day)
    while count > 0:
        number += 1
        if _is_worked(number, holidays):
            count -= 1
    return _text(number)


def working_days_between(depot, first, last):
    """The working days after `first`, up to and including `last`."""
    holidays = _holidays(depot)
    numbers = range(_number(first) + 1, _number(last) + 1)
    return sum(_is_worked(number, holidays) for number in numbers)


def month_of(day):
    return day[:7]


class Period:
    """The days that a report covers. Both ends are included, and either may be left open."""

    def __init__(self, since=None, until=None):
        self.since = parse(since, "--since") if since else None
        self.until = parse(until, "--until") if until else None
        if self.since and self.until and self.until < self.since:
            raise Invalid("the period ends before it starts")

    def __contains__(self, day):
        if self.since and day < self.since:
            return False
        return not self.until or day <= self.until


def _holidays(depot):
    return {_number(day) for day in depot.table("holidays")}


def _is_worked(number, holidays):
    # Day number 1 was a Monday.
    return (number - 1) % 7 < SATURDAY and number not in holidays


def _number(day):
    return datetime.date.fromisoformat(day).toordinal()


def _text(number):
    return datetime.date.fromordinal(number).isoformat()
