"""Goods that customers send back. A return is open, then received, then credited; or it is rejected."""

from depot import accounts, audit, customers, fields, invoices, ledger, locations, money, orders, shipping, tax
from depot.context import require_status
from depot.errors import Invalid

# Each reason, and where goods that come back for it are put.
REASONS = {
    "faulty": locations.QUARANTINE,
    "mispicked": locations.DOCK,
    "unwanted": locations.DOCK,
}


def get(depot, number):
    return depot.find("returns", number)


def returnable(depot, order, sku):
    """How many of a part have shipped on the order and are on no return yet."""
    earlier = 0
    for other in depot.table("returns").values():
        if (other["order"], other["sku"]) == (order["number"], sku) and other["status"] != "rejected":
            earlier += other["quantity"]
    return orders.line_for(order, sku)["quantity"] - earlier


def authorise(depot, order, part, quantity, reason, lot=None):
    require_status(order, "invoiced")
    reason = fields.choice(reason, REASONS, "reason")
    most = returnable(depot, order, part["sku"])
    if quantity > most:
        raise Invalid(f"only {most} of {part['sku']} can come back from {order['number']}")
    record = {
        "order": order["number"],
        "customer": order["customer"],
        "sku": part["sku"],
        "lot": _shipped_lot(depot, order, part, lot),
        "quantity": quantity,
        "reason": reason,
        "status": "open",
        "credit": None,
    }
    claim = depot.file("returns", "RT", record)
    audit.record(depot, "return.open", claim["number"], f"{quantity} of {part['sku']}, {reason}")
    return claim


def receive(depot, claim):
    """Returns the location that the goods went to."""
    require_status(claim, "open")
    location = REASONS[claim["reason"]]
    ledger.post(depot, "return", claim["sku"], location, claim["lot"], claim["quantity"], claim["number"])
    claim["status"] = "received"
    audit.record(depot, "return.receive", claim["number"], location)
    return location


def reject(depot, claim, why):
    require_status(claim, "open")
    claim["status"] = "rejected"
    audit.record(depot, "return.reject", claim["number"], fields.text(why, "reason"))


def credit(depot, claim):
    """Credits the goods at the price and the tax rate that they were invoiced at. Carriage is not given back."""
    require_status(claim, "received")
    order = orders.get(depot, claim["order"])
    invoice = invoices.get(depot, order["invoice"])
    customer = customers.get(depot, claim["customer"])
    line = orders.line_for(order, claim["sku"])
    net = claim["quantity"] * line["price"]
    record = {
        "customer": customer["code"],
        "invoice": invoice["number"],
        "return": claim["number"],
        "applied": [],
        **tax.totals(tax.breakdown(depot, customer, [(line["tax"], net)], invoice["date"])),
    }
    note = depot.file("credits", "CN", record)
    accounts.apply(note, invoice)
    accounts.use_spare_money(depot, customer)
    claim["status"] = "credited"
    claim["credit"] = note["number"]
    audit.record(depot, "return.credit", claim["number"], f"{note['number']} for {money.show(note['total'])}")
    return note


def _shipped_lot(depot, order, part, lot):
    """The lot need not be named if the order had only one."""
    items = shipping.get(depot, order["shipment"])["items"]
    shipped = [item["lot"] for item in items if item["sku"] == part["sku"]]
    if lot is None and len(shipped) == 1:
        return shipped[0]
    if lot is None:
        raise Invalid(f"give --lot: {order['number']} had {', '.join(shipped)}")
    if lot.upper() not in shipped:
        raise Invalid(f"lot {lot} was not on {order['number']}")
    return lot.upper()
