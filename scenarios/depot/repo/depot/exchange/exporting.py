"""Writes records as CSV. Parts and customers come out in the form in which they can be imported again."""

from depot import accounts, fields, invoices, ledger, money, units
from depot.exchange import sheets


def dump(depot, kind, period):
    """The period applies to dated records only."""
    headings, rows = KINDS[fields.choice(kind, KINDS, "kind")](depot, period)
    return sheets.write(headings, rows)


def _parts(depot, period):
    plain = ("sku", "name", "group", "unit", "pack", "tax", "reorder", "bin", "supplier", "lots")
    rows = []
    for part in depot.rows("parts"):
        figures = (money.show(part["price"]), money.show(part["cost"]), units.show_weight(part["weight"]))
        rows.append([*(part[name] for name in plain), *figures])
    return (*plain, "price", "cost", "weight"), rows


def _customers(depot, period):
    plain = ("code", "name", "address", "email", "terms", "prices", "carrier", "exempt")
    rows = []
    for customer in depot.rows("customers"):
        figures = (money.show(customer["limit"]), money.show_rate(customer["discount"]))
        rows.append([*(customer[name] for name in plain), *figures])
    return (*plain, "limit", "discount"), rows


def _stock(depot, period):
    rows = []
    for part in depot.rows("parts"):
        for location, lot, quantity in ledger.holdings(depot, part["sku"]):
            expires = depot.find("lots", lot)["expires"] if lot else None
            rows.append((part["sku"], location, quantity, lot, expires))
    return ("sku", "location", "quantity", "lot", "expires"), rows


def _movements(depot, period):
    plain = ("date", "kind", "sku", "location", "lot", "change", "reference")
    rows = []
    for movement in depot.table("movements"):
        if movement["date"] in period:
            rows.append([*(movement[name] for name in plain), money.show(movement["change"] * movement["cost"])])
    return (*plain, "value"), rows


def _invoices(depot, period):
    rows = []
    for invoice in invoices.in_period(depot, period):
        amounts = (invoice["net"], invoice["tax"], invoice["total"], accounts.owing(invoice))
        rows.append((invoice["number"], invoice["date"], invoice["customer"], *map(money.show, amounts)))
    return ("number", "date", "customer", "net", "tax", "total", "owing"), rows


KINDS = {
    "parts": _parts,
    "customers": _customers,
    "stock": _stock,
    "movements": _movements,
    "invoices": _invoices,
}
