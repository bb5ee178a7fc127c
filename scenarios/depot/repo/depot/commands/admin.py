"""The `audit`, `setting` and `holiday` commands."""

from depot import audit, dates, fields, holidays, layout, settings


def trail(depot, subject=None, action=None, last=None, since=None, until=None):
    entries = audit.entries(depot, dates.Period(since, until), subject, action)
    if last:
        entries = entries[-fields.positive(last, "--last") :]
    rows = [
        (entry["serial"], entry["date"], entry["user"], entry["action"], entry["subject"], entry["detail"])
        for entry in entries
    ]
    return layout.table((">No", "Date", "User", "Action", "Subject", "Detail"), rows)


def change_setting(depot, name, value):
    settings.change(depot, name, value)
    return [f"{name} is {settings.shown(depot, name)}"]


def reset_setting(depot, name):
    settings.reset(depot, name)
    return [f"{name} is back at {settings.shown(depot, name)}"]


def list_settings(depot):
    rows = [(name, settings.shown(depot, name), meaning) for name, (_, _, meaning) in settings.KNOWN.items()]
    return layout.table(("Setting", "Value", "Meaning"), rows)


def add_holiday(depot, date, name):
    return [f"shut on {holidays.add(depot, date, name)['date']}"]


def remove_holiday(depot, date):
    return [f"open on {holidays.remove(depot, date)['date']}"]


def list_holidays(depot):
    return layout.table(("Date", "Name"), [(holiday["date"], holiday["name"]) for holiday in holidays.upcoming(depot)])
