"""Checks that the records agree with one another, as after a restore or an edit by hand."""

from depot import accounts, allocation, ledger, locations, money

# (table, field, the table that the field names a record of)
REFERENCES = (
    ("parts", "supplier", "suppliers"),
    ("parts", "bin", "locations"),
    ("parts", "tax", "tax_codes"),
    ("lots", "sku", "parts"),
    ("customers", "prices", "price_lists"),
    ("customers", "carrier", "carriers"),
    ("purchases", "supplier", "suppliers"),
    ("orders", "customer", "customers"),
    ("orders", "shipment", "shipments"),
    ("orders", "invoice", "invoices"),
    ("returns", "order", "orders"),
    ("payments", "customer", "customers"),
)


def problems(depot):
    """A sentence for each thing that is wrong. The later checks rely on the references."""
    broken = list(_references(depot))
    if broken:
        return broken
    return [*_balances(depot), *_reservations(depot), *_staging(depot), *_settlements(depot)]


def _references(depot):
    for table, field, target in REFERENCES:
        for key, record in sorted(depot.table(table).items()):
            if record[field] and record[field] not in depot.table(target):
                yield f"{key} names the {field} {record[field]}, which does not exist"


def _balances(depot):
    """The balances must be what the movements add up to."""
    moved = {}
    for movement in depot.table("movements"):
        key = (movement["sku"], movement["location"], movement["lot"])
        moved[key] = moved.get(key, 0) + movement["change"]
    for sku in depot.table("balances"):
        for location, lot, _ in ledger.holdings(depot, sku):
            moved.setdefault((sku, location, lot), 0)
    for (sku, location, lot), total in sorted(moved.items()):
        held = ledger.balance(depot, sku, location, lot)
        if held != total:
            yield f"{location} has {held} of {sku}, but its movements add up to {total}"


def _reservations(depot):
    for sku in sorted(depot.table("parts")):
        for (location, lot), reserved in sorted(allocation.reservations(depot, sku).items()):
            held = ledger.balance(depot, sku, location, lot)
            if reserved > held:
                yield f"{reserved} of {sku} are reserved in {location}, which has {held}"


def _staging(depot):
    """The staging area holds the picked orders and nothing else."""
    surplus = {}
    for sku, _, quantity in ledger.contents(depot, locations.STAGE):
        surplus[sku] = surplus.get(sku, 0) + quantity
    for order in depot.rows("orders"):
        if order["status"] == "picked":
            for line in order["lines"]:
                surplus[line["sku"]] = surplus.get(line["sku"], 0) - line["quantity"]
    for sku, quantity in sorted(surplus.items()):
        if quantity:
            yield f"{locations.STAGE} is out by {quantity:+d} of {sku} against the picked orders"


def _settlements(depot):
    applied = {}
    for fund in depot.rows("payments") + depot.rows("credits"):
        if accounts.spare(fund) < 0:
            yield f"{fund['number']} has settled more than it is worth"
        for number, amount in fund["applied"]:
            applied[number] = applied.get(number, 0) + amount
    for invoice in depot.rows("invoices"):
        total = applied.get(invoice["number"], 0)
        if total != invoice["settled"]:
            settled = money.show(invoice["settled"])
            yield f"{invoice['number']} is settled by {settled}, but {money.show(total)} has gone to it"
