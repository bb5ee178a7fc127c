"""The `supplier` commands."""

from depot import layout, money, purchasing, suppliers
from depot.commands import changed


def add(depot, code, **given):
    return [f"{suppliers.add(depot, code, given)['code']} added"]


def change(depot, code, **given):
    return changed(code.upper(), suppliers.change(depot, code, given))


def offer(depot, code, sku, cost, reference=None):
    cents = money.parse(cost, "cost")
    supplier, part = suppliers.offer(depot, code, sku, cents, reference)
    return [f"{supplier['code']} offers {part['sku']} at {money.show(cents)}"]


def withdraw(depot, code, sku):
    supplier, part = suppliers.withdraw(depot, code, sku)
    return [f"{supplier['code']} no longer offers {part['sku']}"]


def show(depot, code):
    supplier = suppliers.get(depot, code)
    awaited = [purchase["number"] for purchase in purchasing.awaited(depot) if purchase["supplier"] == supplier["code"]]
    details = [
        ("Supplier", supplier["code"]),
        ("Name", supplier["name"]),
        ("Mail", supplier["email"]),
        ("Lead time", layout.plural(supplier["lead"], "working day")),
        ("Minimum order", money.show(supplier["minimum"])),
        ("Awaited", ", ".join(awaited)),
    ]
    rows = [
        (sku, known["reference"], money.show(known["cost"]), known["date"])
        for sku, known in sorted(supplier["offers"].items())
    ]
    return layout.blocks(layout.form(details), layout.table(("SKU", "Their code", ">Cost", "Since"), rows))


def listing(depot):
    rows = [
        (supplier["code"], supplier["name"], supplier["lead"], len(supplier["offers"]))
        for supplier in depot.rows("suppliers")
    ]
    return layout.table(("Supplier", "Name", ">Lead", ">Offers"), rows)
