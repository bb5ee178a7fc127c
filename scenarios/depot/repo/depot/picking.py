"""Takes reserved goods from the bins to the staging area."""

from depot import audit, ledger, locations, lots
from depot.context import require_status
from depot.errors import WrongState


def route(depot, orders):
    """The stops of one walk that picks all of the orders: (location, sku, lot, quantity, order numbers)."""
    stops = {}
    for order in orders:
        require_status(order, "allocated")
        for line in order["lines"]:
            for location, lot, quantity in line["reserved"]:
                shares = stops.setdefault((location, line["sku"], lot), {})
                shares[order["number"]] = shares.get(order["number"], 0) + quantity
    in_order = sorted(stops, key=lambda stop: (locations.walk_key(depot, stop[0]), stop))
    return [(*stop, sum(stops[stop].values()), list(stops[stop])) for stop in in_order]


def ready(depot):
    return [order for order in depot.rows("orders") if order["status"] == "allocated"]


def pick(depot, order):
    """Each line remembers where its goods came from, in `picked`."""
    require_status(order, "allocated")
    for line in order["lines"]:
        for location, lot, quantity in line["reserved"]:
            if not lots.is_sellable(depot, lot):
                raise WrongState(f"lot {lot} can no longer be sold; reopen {order['number']} and allocate it again")
            ledger.transfer(depot, "pick", line["sku"], location, locations.STAGE, lot, quantity, order["number"])
        line["picked"] = line["reserved"]
        line["reserved"] = []
    order["status"] = "picked"
    audit.record(depot, "pick.done", order["number"])
