"""The `pick`, `ship` and `carrier` commands."""

from depot import carriers, catalogue, dates, documents, layout, money, orders, picking, shipping, units
from depot.commands import changed


def pick_list(depot, number=None):
    chosen = [orders.get(depot, number)] if number else picking.ready(depot)
    rows = []
    for location, sku, lot, quantity, numbers in picking.route(depot, chosen):
        packed = units.describe(quantity, catalogue.get(depot, sku))
        rows.append((location, sku, lot, quantity, packed, ", ".join(numbers)))
    return layout.table(("Location", "SKU", "Lot", ">Qty", "As packed", "For"), rows)


def pick(depot, number):
    order = orders.get(depot, number)
    picking.pick(depot, order)
    return [f"{order['number']} picked"]


def rates(depot, number):
    """The carriers' own tariffs for the order's weight."""
    grams = orders.weight(depot, orders.get(depot, number))
    rows = [
        (carrier["code"], money.show(carriers.charge(carrier, grams)), carriers.arrival(depot, carrier))
        for carrier in carriers.by_price(depot, grams)
    ]
    head = layout.form([("Weight", units.show_weight(grams))])
    return layout.blocks(head, layout.table(("Carrier", ">Charge", "Arrives"), rows))


def ship(depot, number, carrier=None):
    shipment = shipping.ship(depot, orders.get(depot, number), carrier)
    return [f"{shipment['number']} by {shipment['carrier']}, carriage {money.show(shipment['carriage'])}"]


def note(depot, number):
    return documents.delivery_note(depot, shipping.get(depot, number))


def manifest(depot, carrier, date=None):
    day = dates.parse(date) if date else depot.today
    shipments = shipping.manifest(depot, carriers.get(depot, carrier), day)
    rows = [(each["number"], each["customer"], units.show_weight(each["weight"])) for each in shipments]
    total = units.show_weight(sum(each["weight"] for each in shipments))
    return layout.table(("Shipment", "Customer", ">Weight"), rows, ("Total", "", total))


def add_carrier(depot, code, **given):
    return [f"{carriers.add(depot, code, given)['code']} added"]


def change_carrier(depot, code, **given):
    return changed(code.upper(), carriers.change(depot, code, given))


def list_carriers(depot):
    rows = []
    for carrier in depot.rows("carriers"):
        limit = None if carrier["heaviest"] is None else units.show_weight(carrier["heaviest"])
        tariff = (money.show(carrier["base"]), money.show(carrier["kilo"]))
        rows.append((carrier["code"], carrier["name"], *tariff, carrier["days"], limit))
    return layout.table(("Carrier", "Name", ">Base", ">Per kg", ">Days", ">Heaviest"), rows)
