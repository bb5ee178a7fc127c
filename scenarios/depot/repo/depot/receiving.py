"""Books in what suppliers deliver against purchase orders."""

from depot import audit, catalogue, dates, ledger, locations, lots, purchasing
from depot.context import require_status
from depot.errors import Invalid
from depot.log import Logger

log = Logger("depot.receiving")


def receive(depot, purchase, part, quantity, lot=None, expires=None, damaged=0):
    """Good units go to the dock and damaged ones to quarantine. Both count as delivered."""
    require_status(purchase, *purchasing.AWAITED)
    line = purchasing.line_for(purchase, part["sku"])
    room = line["quantity"] - line["received"]
    if quantity > room:
        raise Invalid(f"{purchase['number']} has room for {room} more of {part['sku']}, not {quantity}")
    if damaged > quantity:
        raise Invalid("more are damaged than were delivered")
    lot = lots.register(depot, part, lot, expires)
    receipt = depot.file(
        "receipts",
        "GR",
        {
            "purchase": purchase["number"],
            "supplier": purchase["supplier"],
            "sku": part["sku"],
            "lot": lot,
            "quantity": quantity,
            "damaged": damaged,
            "cost": line["cost"],
            "late": dates.working_days_between(depot, purchase["expected"], depot.today),
        },
    )
    _book_in(depot, part, receipt)
    line["received"] += quantity
    is_complete = not any(purchasing.outstanding(line) for line in purchase["lines"])
    purchase["status"] = "received" if is_complete else "partial"
    audit.record(depot, "po.receive", purchase["number"], f"{quantity} of {part['sku']} on {receipt['number']}")
    return receipt


def receive_rest(depot, purchase):
    """Books in all that is outstanding, as for a delivery that matches its order."""
    require_status(purchase, *purchasing.AWAITED)
    receipts = []
    for line in purchase["lines"]:
        if quantity := purchasing.outstanding(line):
            receipts.append(receive(depot, purchase, catalogue.get(depot, line["sku"]), quantity))
    return receipts


def receipts_of(depot, purchase):
    return [receipt for receipt in depot.rows("receipts") if receipt["purchase"] == purchase["number"]]


def _book_in(depot, part, receipt):
    catalogue.absorb_cost(depot, part, receipt["quantity"], receipt["cost"])
    good = receipt["quantity"] - receipt["damaged"]
    for location, quantity in ((locations.DOCK, good), (locations.QUARANTINE, receipt["damaged"])):
        if quantity:
            ledger.post(depot, "receipt", part["sku"], location, receipt["lot"], quantity, receipt["number"])
    if receipt["damaged"]:
        log.warning(f"{receipt['damaged']} of {part['sku']} came damaged from {receipt['supplier']}")
