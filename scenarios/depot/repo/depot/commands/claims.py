"""The `return` and `credit` commands."""

from depot import catalogue, documents, layout, money, orders, returns, units


def authorise(depot, order, sku, qty, reason, lot=None):
    part = catalogue.get(depot, sku)
    claim = returns.authorise(depot, orders.get(depot, order), part, units.quantity(qty, part), reason, lot)
    return [f"{claim['number']} opened"]


def receive(depot, number):
    claim = returns.get(depot, number)
    return [f"{claim['number']} received into {returns.receive(depot, claim)}"]


def reject(depot, number, why):
    claim = returns.get(depot, number)
    returns.reject(depot, claim, why)
    return [f"{claim['number']} rejected"]


def credit(depot, number):
    note = returns.credit(depot, returns.get(depot, number))
    return [f"{note['number']} for {money.show(note['total'])}"]


def listing(depot, pending=False):
    rows = [
        (claim["number"], claim["order"], claim["sku"], claim["quantity"], claim["reason"], claim["status"])
        for claim in depot.rows("returns")
        if claim["status"] in ("open", "received") or not pending
    ]
    return layout.table(("Return", "Order", "SKU", ">Qty", "Reason", "Status"), rows)


def show_note(depot, number):
    return documents.credit_note(depot, depot.find("credits", number))
