"""The stock ledger. Stock changes only through `post`, which keeps the balances and the movements in step.

Balances are kept as {sku: {location: {lot: quantity}}}, with "" as the lot of a part that has none.
"""

from depot.errors import Shortage

KINDS = ("receipt", "move", "pick", "shipment", "return", "adjustment", "count")


def post(depot, kind, sku, location, lot, change, reference=""):
    """Books one movement. No balance ever goes below zero."""
    held = balance(depot, sku, location, lot)
    if held + change < 0:
        what = f"{sku} lot {lot}" if lot else sku
        raise Shortage(f"{location} has {held} of {what}, not {-change}")
    _set_balance(depot, sku, location, lot, held + change)
    depot.table("movements").append(
        {
            "date": depot.today,
            "kind": kind,
            "sku": sku,
            "location": location,
            "lot": lot,
            "change": change,
            "cost": depot.table("parts")[sku]["cost"],
            "reference": reference,
        }
    )


def transfer(depot, kind, sku, source, target, lot, quantity, reference=""):
    post(depot, kind, sku, source, lot, -quantity, reference)
    post(depot, kind, sku, target, lot, quantity, reference)


def balance(depot, sku, location, lot=""):
    return depot.table("balances").get(sku, {}).get(location, {}).get(lot, 0)


def holdings(depot, sku):
    """(location, lot, quantity) for each place that has some of a part."""
    places = depot.table("balances").get(sku, {})
    return sorted((location, lot, quantity) for location, lots in places.items() for lot, quantity in lots.items())


def contents(depot, location):
    """(sku, lot, quantity) for all that is in a location."""
    found = []
    for sku, places in depot.table("balances").items():
        for lot, quantity in places.get(location, {}).items():
            found.append((sku, lot, quantity))
    return sorted(found)


def on_hand(depot, sku):
    """All that is in the building, whether or not it can be sold. See also `allocation.available`."""
    places = depot.table("balances").get(sku, {})
    return sum(sum(lots.values()) for lots in places.values())


def history(depot, sku):
    """Each of a part's movements, with what was on hand after it."""
    running = 0
    for movement in depot.table("movements"):
        if movement["sku"] == sku:
            running += movement["change"]
            yield movement, running


def last_date(depot, sku, kind):
    for movement in reversed(depot.table("movements")):
        if movement["sku"] == sku and movement["kind"] == kind:
            return movement["date"]
    return None


def _set_balance(depot, sku, location, lot, quantity):
    places = depot.table("balances").setdefault(sku, {})
    lots = places.setdefault(location, {})
    if quantity:
        lots[lot] = quantity
        return
    lots.pop(lot, None)
    if not lots:
        del places[location]
