"""Stock counts, one location at a time.

A count notes what the books said when it started, and posts only the differences from that. Goods may therefore
move between the counting and the posting.
"""

from depot import audit, catalogue, ledger, locations, lots, money, stock
from depot.context import require_status
from depot.errors import Invalid, WrongState
from depot.log import Logger

log = Logger("depot.counts")


def get(depot, number):
    return depot.find("counts", number)


def start(depot, location_code):
    location = locations.get(depot, location_code)
    if location["kind"] == "staging":
        raise Invalid(f"{location['code']} is checked against its orders, not counted")
    for other in depot.rows("counts"):
        if other["location"] == location["code"] and other["status"] == "open":
            raise WrongState(f"{location['code']} is being counted on {other['number']}")
    lines = [
        {"sku": sku, "lot": lot, "expected": quantity, "found": None}
        for sku, lot, quantity in ledger.contents(depot, location["code"])
    ]
    count = depot.file("counts", "CT", {"location": location["code"], "status": "open", "lines": lines})
    audit.record(depot, "count.start", count["number"], location["code"])
    return count


def enter(depot, count, part, found, lot=None):
    """A part that the books do not have there gets a line of its own. A second entry replaces the first."""
    require_status(count, "open")
    lot = lots.named(depot, part, lot)
    line = next((line for line in count["lines"] if (line["sku"], line["lot"]) == (part["sku"], lot)), None)
    if line is None:
        line = {"sku": part["sku"], "lot": lot, "expected": 0}
        count["lines"].append(line)
    line["found"] = found
    audit.record(depot, "count.enter", count["number"], f"{found} of {part['sku']}")
    return line


def difference(line):
    return 0 if line["found"] is None else line["found"] - line["expected"]


def value_of(depot, line):
    """A line's difference at cost. A loss is negative."""
    return difference(line) * catalogue.get(depot, line["sku"])["cost"]


def post(depot, count):
    """Returns the value of the differences, with gains set against losses."""
    require_status(count, "open")
    uncounted = [line["sku"] for line in count["lines"] if line["found"] is None]
    if uncounted:
        raise WrongState(f"{count['number']} has no figure for {', '.join(uncounted)}")
    for line in count["lines"]:
        change = difference(line)
        if change < 0:
            stock.require_free(depot, line["sku"], count["location"], line["lot"], -change)
        if change:
            ledger.post(depot, "count", line["sku"], count["location"], line["lot"], change, count["number"])
    value = sum(value_of(depot, line) for line in count["lines"])
    if value < 0:
        log.warning(f"{count['number']} writes {money.show(-value)} off the stock in {count['location']}")
    count["status"] = "posted"
    locations.get(depot, count["location"])["counted"] = depot.today
    audit.record(depot, "count.post", count["number"], money.show(value))
    return value


def abandon(depot, count):
    require_status(count, "open")
    count["status"] = "abandoned"
    audit.record(depot, "count.abandon", count["number"])
