"""The weekdays on which the depot is shut."""

from depot import audit, dates, fields
from depot.errors import Invalid, WrongState


def add(depot, day, name):
    """Dates that were worked out earlier, such as when an invoice is due, stay as they are."""
    day = dates.parse(day)
    if day not in depot.table("holidays") and not dates.is_working_day(depot, day):
        raise Invalid(f"{day} is at a weekend")
    holiday = depot.insert("holidays", day, {"date": day, "name": fields.text(name)})
    audit.record(depot, "holiday.add", day, holiday["name"])
    return holiday


def remove(depot, day):
    holiday = depot.find("holidays", dates.parse(day))
    if holiday["date"] < depot.today:
        raise WrongState(f"{holiday['date']} has passed")
    del depot.table("holidays")[holiday["date"]]
    audit.record(depot, "holiday.remove", holiday["date"], holiday["name"])
    return holiday


def upcoming(depot):
    return [holiday for holiday in depot.rows("holidays") if holiday["date"] >= depot.today]
