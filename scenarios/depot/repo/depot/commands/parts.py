"""The `part` commands."""

from depot import allocation, catalogue, layout, money, pricing, suppliers, units
from depot.commands import changed


def add(depot, sku, **given):
    part = catalogue.add(depot, sku, given)
    return [f"{part['sku']} added"]


def change(depot, sku, **given):
    return changed(sku.upper(), catalogue.change(depot, sku, given))


def show(depot, sku):
    part = catalogue.get(depot, sku)
    return layout.form(
        [
            ("SKU", part["sku"]),
            ("Name", part["name"]),
            ("Status", "active" if part["active"] else "discontinued"),
            ("Group", part["group"]),
            ("Unit", part["unit"]),
            ("Pack", part["pack"]),
            ("Weight", units.show_weight(part["weight"])),
            ("Price", money.show(part["price"])),
            ("Cost", money.show(part["cost"])),
            ("Margin", money.show_rate(pricing.margin(part["price"], part["cost"]))),
            ("Tax", part["tax"]),
            ("Reorder level", part["reorder"]),
            ("Bin", part["bin"]),
            ("Supplier", part["supplier"]),
            ("Lots", part["lots"]),
        ]
    )


def listing(depot, group=None, discontinued=False):
    found = [part for part in depot.rows("parts") if part["active"] != discontinued]
    if group:
        found = [part for part in found if part["group"] == group.lower()]
    return _table(depot, found)


def find(depot, phrase):
    return _table(depot, catalogue.search(depot, phrase))


def sources(depot, sku):
    part = catalogue.get(depot, sku)
    rows = []
    for supplier in suppliers.sources(depot, part):
        cost = money.show(suppliers.cost_of(supplier, part))
        rows.append((supplier["code"], cost, supplier["lead"], supplier["code"] == part["supplier"]))
    return layout.table(("Supplier", ">Cost", ">Lead", "Usual"), rows)


def reprice(depot, group, rate):
    parts = catalogue.reprice(depot, group, money.parse_rate(rate))
    return [f"{part['sku']} now {money.show(part['price'])}" for part in parts]


def discontinue(depot, sku):
    return [f"{catalogue.discontinue(depot, sku)['sku']} discontinued"]


def reinstate(depot, sku):
    return [f"{catalogue.reinstate(depot, sku)['sku']} reinstated"]


def _table(depot, parts):
    rows = [
        (part["sku"], part["name"], part["group"], money.show(part["price"]), allocation.available(depot, part["sku"]))
        for part in parts
    ]
    return layout.table(("SKU", "Name", "Group", ">Price", ">Available"), rows)
