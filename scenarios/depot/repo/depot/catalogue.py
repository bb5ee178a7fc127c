"""The parts that the depot sells."""

from depot import audit, fields, ledger, locations, money, units
from depot.errors import Invalid, WrongState

DEFAULTS = {
    "group": "general",
    "unit": "each",
    "pack": 1,
    "weight": 0,
    "cost": 0,
    "tax": "STD",
    "reorder": 0,
    "bin": None,
    "supplier": None,
    "lots": False,
}


def _parsers(depot):
    return {
        "name": fields.text,
        "price": lambda text: money.parse(text, "price"),
        "cost": lambda text: money.parse(text, "cost"),
        "group": lambda text: fields.code(text, "group").lower(),
        "unit": units.unit,
        "pack": lambda text: fields.positive(text, "pack"),
        "weight": units.parse_weight,
        "tax": lambda text: depot.find("tax_codes", text)["code"],
        "reorder": lambda text: fields.whole(text, "reorder level"),
        "bin": lambda text: locations.get_bin(depot, text)["code"],
        "supplier": lambda text: depot.find("suppliers", text)["code"],
        "lots": lambda text: fields.yes_or_no(text, "lots"),
    }


def get(depot, sku):
    return depot.find("parts", sku)


def get_active(depot, sku):
    """A part that may still be bought and sold."""
    part = get(depot, sku)
    if not part["active"]:
        raise WrongState(f"{part['sku']} is discontinued")
    return part


def active(depot):
    return [part for part in depot.rows("parts") if part["active"]]


def add(depot, sku, given):
    """`given` holds the text of each field, and must have a name and a price."""
    sku = fields.code(sku, "SKU")
    values = fields.parsed(given, _parsers(depot))
    for required in ("name", "price"):
        if required not in values:
            raise Invalid(f"{sku} needs a {required}")
    part = depot.insert("parts", sku, {"sku": sku, "active": True, **DEFAULTS, **values})
    audit.record(depot, "part.add", sku, part["name"])
    return part


def change(depot, sku, given):
    """Returns the names of the fields that changed."""
    part = get(depot, sku)
    values = fields.parsed(given, _parsers(depot))
    if ledger.on_hand(depot, part["sku"]):
        # These say how to read the quantities and values that are in the ledger already.
        for fixed in ("unit", "lots", "cost"):
            if values.get(fixed, part[fixed]) != part[fixed]:
                raise WrongState(f"the {fixed} of {part['sku']} cannot change while it is in stock")
    return audit.update(depot, "part.set", part["sku"], part, values)


def discontinue(depot, sku):
    """Orders that have the part already are still filled."""
    part = get_active(depot, sku)
    part["active"] = False
    audit.record(depot, "part.discontinue", part["sku"])
    return part


def reinstate(depot, sku):
    part = get(depot, sku)
    if part["active"]:
        raise WrongState(f"{part['sku']} is not discontinued")
    part["active"] = True
    audit.record(depot, "part.reinstate", part["sku"])
    return part


def search(depot, phrase):
    """The parts that have every word in their SKU, name or group. Those whose SKU starts so come first."""
    words = phrase.lower().split()
    if not words:
        raise Invalid("there is nothing to search for")
    found = []
    for part in depot.rows("parts"):
        text = f"{part['sku']} {part['name']} {part['group']}".lower()
        if all(word in text for word in words):
            found.append(part)
    return sorted(found, key=lambda part: not part["sku"].lower().startswith(words[0]))


def reprice(depot, group, rate):
    """Raises the list price of a group's active parts."""
    parts = [part for part in active(depot) if part["group"] == group.lower()]
    if not parts:
        raise Invalid(f"no active part is in the group {group}")
    for part in parts:
        price = part["price"] + money.percent(part["price"], rate)
        audit.update(depot, "part.reprice", part["sku"], part, {"price": price})
    return parts


def absorb_cost(depot, part, quantity, unit_cost):
    """Moves the average cost for goods that are about to be booked in."""
    held = ledger.on_hand(depot, part["sku"])
    value = held * part["cost"] + quantity * unit_cost
    part["cost"] = money.share(value, 1, held + quantity)
