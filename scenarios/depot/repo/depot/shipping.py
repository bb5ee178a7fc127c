"""Hands picked orders to a carrier. An order ships whole, in one shipment."""

from depot import audit, carriers, catalogue, customers, ledger, locations, orders, units
from depot.context import require_status
from depot.errors import Invalid


def get(depot, number):
    return depot.find("shipments", number)


def choose_carrier(depot, order, code=None):
    """The one named, or else the customer's own if it takes the weight, or else the cheapest."""
    if code:
        return carriers.get(depot, code)
    grams = orders.weight(depot, order)
    usual = customers.get(depot, order["customer"])["carrier"]
    able = carriers.by_price(depot, grams)
    if not able:
        raise Invalid(f"no carrier takes {units.show_weight(grams)}")
    return next((carrier for carrier in able if carrier["code"] == usual), able[0])


def carriage(depot, order, carrier):
    """What the customer is charged for delivery, before tax."""
    amount = carriers.charge(carrier, orders.weight(depot, order))
    return amount


def ship(depot, order, carrier_code=None):
    require_status(order, "picked")
    carrier = choose_carrier(depot, order, carrier_code)
    record = {
        "order": order["number"],
        "customer": order["customer"],
        "carrier": carrier["code"],
        "weight": orders.weight(depot, order),
        "carriage": carriage(depot, order, carrier),
        "arrives": carriers.arrival(depot, carrier),
        "items": _items(depot, order),
    }
    shipment = depot.file("shipments", "SH", record)
    for item in shipment["items"]:
        ledger.post(depot, "shipment", item["sku"], locations.STAGE, item["lot"], -item["quantity"], shipment["number"])
    order["status"] = "shipped"
    order["shipment"] = shipment["number"]
    audit.record(depot, "ship.order", order["number"], f"{shipment['number']} by {carrier['code']}")
    return shipment


def manifest(depot, carrier, day):
    """What a carrier's driver signs for."""
    shipments = depot.rows("shipments")
    return [shipment for shipment in shipments if shipment["carrier"] == carrier["code"] and shipment["date"] == day]


def cost_of_goods(shipment, sku):
    """What the shipment's units of a part had cost the depot when they left."""
    return sum(item["quantity"] * item["cost"] for item in shipment["items"] if item["sku"] == sku)


def _items(depot, order):
    """One for each part and lot, whichever bins it came from."""
    items = []
    for line in order["lines"]:
        by_lot = {}
        for _, lot, quantity in line["picked"]:
            by_lot[lot] = by_lot.get(lot, 0) + quantity
        cost = catalogue.get(depot, line["sku"])["cost"]
        for lot, quantity in by_lot.items():
            items.append({"sku": line["sku"], "lot": lot, "quantity": quantity, "cost": cost})
    return items
