"""Reserves stock for confirmed orders.

A line's reservations are [location, lot, quantity] lists. An order that cannot be filled keeps what it got and
stays confirmed; that is a backorder.
"""

from depot import audit, ledger, locations, lots
from depot.context import require_status
from depot.log import Logger

log = Logger("depot.allocation")


def reservations(depot, sku):
    """How much of a part is reserved, by (location, lot)."""
    taken = {}
    for order in depot.table("orders").values():
        for line in order["lines"]:
            if line["sku"] != sku:
                continue
            for location, lot, quantity in line["reserved"]:
                taken[location, lot] = taken.get((location, lot), 0) + quantity
    return taken


def free_stock(depot, sku):
    """(location, lot, quantity) that could be reserved, in the order in which it should be used."""
    taken = reservations(depot, sku)
    free = []
    for location, lot, held in ledger.holdings(depot, sku):
        quantity = held - taken.get((location, lot), 0)
        if quantity > 0 and locations.is_pickable(depot, location) and lots.is_sellable(depot, lot):
            free.append((location, lot, quantity))
    return sorted(free, key=lambda place: (lots.use_first_key(depot, place[1]), locations.walk_key(depot, place[0])))


def available(depot, sku):
    """What could be sold now: in a bin, fit to sell and not reserved."""
    return sum(quantity for _, _, quantity in free_stock(depot, sku))


def missing(line):
    """What a line of a confirmed order still waits for."""
    return line["quantity"] - sum(quantity for _, _, quantity in line["reserved"])


def allocate(depot, order):
    """Reserves what there is. Returns whether the order now has everything."""
    require_status(order, "confirmed")
    gained = sum(_reserve(depot, line) for line in order["lines"])
    short = [line for line in order["lines"] if missing(line)]
    if not short:
        order["status"] = "allocated"
    for line in short:
        log.info(f"{order['number']} is on backorder for {missing(line)} of {line['sku']}")
    if gained:
        audit.record(depot, "order.allocate", order["number"], f"{gained} reserved")
    return not short


def waiting(depot):
    """The confirmed orders, with the one that was promised first at the front."""
    confirmed = [order for order in depot.rows("orders") if order["status"] == "confirmed"]
    return sorted(confirmed, key=lambda order: order["promised"])


def allocate_all(depot):
    """Returns (order, whether it has everything) for each order that was tried."""
    results = []
    for order in waiting(depot):
        results.append((order, allocate(depot, order)))
    return results


def give_up(order):
    for line in order["lines"]:
        line["reserved"] = []


def _reserve(depot, line):
    gained = 0
    for location, lot, free in free_stock(depot, line["sku"]):
        quantity = min(free, missing(line))
        if not quantity:
            break
        line["reserved"].append([location, lot, quantity])
        gained += quantity
    return gained
