"""The `location`, `stock` and `lot` commands."""

from depot import allocation, catalogue, dates, fields, layout, ledger, locations, lots, purchasing, stock, units


def add_location(depot, code, kind="bin", walk=None):
    return [f"{locations.add(depot, code, kind, walk)['code']} added"]


def remove_location(depot, code):
    return [f"{locations.remove(depot, code)['code']} removed"]


def show_location(depot, code):
    location = locations.get(depot, code)
    rows = []
    for sku, lot, quantity in ledger.contents(depot, location["code"]):
        rows.append((sku, lot, quantity, units.describe(quantity, catalogue.get(depot, sku))))
    return layout.table(("SKU", "Lot", ">Qty", "As packed"), rows)


def list_locations(depot):
    rows = []
    for location in locations.in_walk_order(depot):
        skus = {sku for sku, _, _ in ledger.contents(depot, location["code"])}
        rows.append((location["code"], location["kind"], location["walk"], len(skus), location["counted"]))
    return layout.table(("Location", "Kind", ">Walk", ">Parts", "Counted"), rows)


def show(depot, sku):
    sku = catalogue.get(depot, sku)["sku"]
    reserved = allocation.reservations(depot, sku)
    rows = [
        (location, lot, quantity, reserved.get((location, lot), 0))
        for location, lot, quantity in ledger.holdings(depot, sku)
    ]
    figures = [
        ("On hand", ledger.on_hand(depot, sku)),
        ("Reserved", sum(reserved.values())),
        ("Available", allocation.available(depot, sku)),
        ("On order", purchasing.on_order(depot, sku)),
    ]
    return layout.blocks(layout.form(figures), layout.table(("Location", "Lot", ">Qty", ">Reserved"), rows))


def history(depot, sku, kind=None, since=None, until=None):
    period = dates.Period(since, until)
    kinds = (fields.choice(kind, ledger.KINDS, "kind"),) if kind else ledger.KINDS
    rows = []
    for movement, after in ledger.history(depot, catalogue.get(depot, sku)["sku"]):
        if movement["date"] in period and movement["kind"] in kinds:
            where = (movement["location"], movement["lot"], movement["reference"])
            rows.append((movement["date"], movement["kind"], *where, f"{movement['change']:+d}", after))
    return layout.table(("Date", "Kind", "Location", "Lot", "Reference", ">Change", ">On hand"), rows)


def move(depot, sku, qty, source, target, lot=None):
    part = catalogue.get(depot, sku)
    quantity = units.quantity(qty, part)
    stock.move(depot, part, quantity, source, target, lot)
    return [f"{quantity} of {part['sku']} moved to {target.upper()}"]


def adjust(depot, sku, location, change, reason, lot=None, expires=None):
    part = catalogue.get(depot, sku)
    stock.adjust(depot, part, location, fields.signed(change), reason, lot, expires)
    return [f"{part['sku']} now {ledger.on_hand(depot, part['sku'])} on hand"]


def put_away(depot):
    rows = [(sku, lot, quantity, home or "no bin, left") for sku, lot, quantity, home in stock.put_away(depot)]
    return layout.table(("SKU", "Lot", ">Qty", "To"), rows)


def refills(depot):
    return layout.table(("SKU", "Lot", ">Qty", "From", "To"), stock.refills(depot))


def show_lot(depot, code):
    lot = lots.get(depot, code)
    return layout.form(
        [
            ("Lot", lot["code"]),
            ("SKU", lot["sku"]),
            ("Received", lot["received"]),
            ("Expires", lot["expires"]),
            ("Sellable", lots.is_sellable(depot, lot["code"])),
            ("Remaining", lots.remaining(depot, lot)),
        ]
    )


def list_lots(depot, sku=None):
    wanted = catalogue.get(depot, sku)["sku"] if sku else None
    rows = []
    for lot in depot.rows("lots"):
        left = lots.remaining(depot, lot)
        if left and wanted in (None, lot["sku"]):
            rows.append((lot["code"], lot["sku"], lot["received"], lot["expires"], left))
    return layout.table(("Lot", "SKU", "Received", "Expires", ">Qty"), rows)
