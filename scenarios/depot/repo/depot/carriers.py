"""The firms that deliver for the depot, and what customers are charged for them."""

from depot import audit, dates, fields, money, units
from depot.errors import Invalid

PARSERS = {
    "name": fields.text,
    "base": lambda text: money.parse(text, "base charge"),
    "kilo": lambda text: money.parse(text, "charge for a kilogram"),
    "days": lambda text: fields.whole(text, "days in transit"),
    "heaviest": units.parse_weight,
}


def get(depot, code):
    return depot.find("carriers", code)


def add(depot, code, given):
    code = fields.code(code, "carrier")
    carrier = {"code": code, "kilo": 0, "days": 1, "heaviest": None, **fields.parsed(given, PARSERS)}
    depot.insert("carriers", code, carrier)
    audit.record(depot, "carrier.add", code, carrier["name"])
    return carrier


def change(depot, code, given):
    carrier = get(depot, code)
    return audit.update(depot, "carrier.set", carrier["code"], carrier, fields.parsed(given, PARSERS))


def takes(carrier, grams):
    return carrier["heaviest"] is None or grams <= carrier["heaviest"]


def charge(carrier, grams):
    if not takes(carrier, grams):
        raise Invalid(f"{carrier['code']} takes no more than {units.show_weight(carrier['heaviest'])}")
    return carrier["base"] + carrier["kilo"] * units.started_kilos(grams)


def arrival(depot, carrier):
    return dates.add_working_days(depot, depot.today, carrier["days"])


def by_price(depot, grams):
    """The carriers that take a weight: the cheapest first, and of those the quickest."""
    able = [carrier for carrier in depot.rows("carriers") if takes(carrier, grams)]
    return sorted(able, key=lambda carrier: (charge(carrier, grams), carrier["days"]))
