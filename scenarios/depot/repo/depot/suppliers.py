"""The firms that the depot buys from, and what they charge."""

from depot import audit, catalogue, fields, money, settings
from depot.errors import NotFound, WrongState

PARSERS = {
    "name": fields.text,
    "email": fields.email,
    "lead": lambda text: fields.whole(text, "lead time"),
    "minimum": lambda text: money.parse(text, "minimum order"),
}


def get(depot, code):
    return depot.find("suppliers", code)


def add(depot, code, given):
    code = fields.code(code, "supplier")
    supplier = {
        "code": code,
        "email": None,
        "lead": settings.get(depot, "default_lead_time"),
        "minimum": 0,
        "offers": {},
        **fields.parsed(given, PARSERS),
    }
    depot.insert("suppliers", code, supplier)
    audit.record(depot, "supplier.add", code, supplier["name"])
    return supplier


def change(depot, code, given):
    supplier = get(depot, code)
    return audit.update(depot, "supplier.set", supplier["code"], supplier, fields.parsed(given, PARSERS))


def offer(depot, code, sku, cost, reference=None):
    """Notes what a supplier charges for a part, and its own number for it."""
    supplier = get(depot, code)
    part = catalogue.get(depot, sku)
    earlier = supplier["offers"].get(part["sku"], {})
    supplier["offers"][part["sku"]] = {
        "cost": cost,
        "reference": fields.text(reference, "reference") if reference else earlier.get("reference"),
        "date": depot.today,
    }
    audit.record(depot, "supplier.offer", supplier["code"], f"{part['sku']} at {money.show(cost)}")
    return supplier, part


def withdraw(depot, code, sku):
    supplier = get(depot, code)
    part = catalogue.get(depot, sku)
    if part["sku"] not in supplier["offers"]:
        raise NotFound(f"{supplier['code']} has no offer for {part['sku']}")
    if part["supplier"] == supplier["code"]:
        raise WrongState(f"{supplier['code']} is the usual supplier of {part['sku']}")
    del supplier["offers"][part["sku"]]
    audit.record(depot, "supplier.withdraw", supplier["code"], part["sku"])
    return supplier, part


def cost_of(supplier, part):
    """What the supplier charges or, if it has not said, what the part has cost so far."""
    known = supplier["offers"].get(part["sku"])
    return known["cost"] if known else part["cost"]


def sources(depot, part):
    """The suppliers that offer a part: the cheapest first, and of those the quickest."""
    offering = [supplier for supplier in depot.rows("suppliers") if part["sku"] in supplier["offers"]]
    return sorted(offering, key=lambda supplier: (cost_of(supplier, part), supplier["lead"]))
