"""Changes to stock that belong to no order: moving it, putting it away and correcting it."""

from depot import allocation, audit, catalogue, fields, ledger, locations, lots
from depot.errors import Invalid, Shortage

REASONS = ("opening", "damaged", "lost", "found", "sample")


def move(depot, part, quantity, source, target, lot=None):
    source = _open_to_hands(depot, source)
    target = _open_to_hands(depot, target)
    if source == target:
        raise Invalid("the goods are there already")
    lot = lots.named(depot, part, lot)
    require_free(depot, part["sku"], source, lot, quantity)
    ledger.transfer(depot, "move", part["sku"], source, target, lot, quantity)
    audit.record(depot, "stock.move", part["sku"], f"{quantity} from {source} to {target}")


def adjust(depot, part, location, change, reason, lot=None, expires=None):
    location = _open_to_hands(depot, location)
    reason = fields.choice(reason, REASONS, "reason")
    if (change > 0) != (reason in ("opening", "found")):
        raise Invalid(f"the reason {reason} does not fit a change of {change:+d}")
    if change > 0:
        lot = lots.register(depot, part, lot, expires)
    else:
        lot = lots.named(depot, part, lot)
        require_free(depot, part["sku"], location, lot, -change)
    ledger.post(depot, "adjustment", part["sku"], location, lot, change, reason)
    audit.record(depot, "stock.adjust", part["sku"], f"{change:+d} in {location}, {reason}")


def put_away(depot):
    """Moves what is on the dock to each part's own bin. Returns (sku, lot, quantity, bin or None)."""
    done = []
    for sku, lot, quantity in ledger.contents(depot, locations.DOCK):
        home = catalogue.get(depot, sku)["bin"]
        if home:
            ledger.transfer(depot, "move", sku, locations.DOCK, home, lot, quantity)
            audit.record(depot, "stock.putaway", sku, f"{quantity} to {home}")
        done.append((sku, lot, quantity, home))
    return done


def refills(depot):
    """What to bring from bulk for each bin that is below its part's reorder level: (sku, lot, quantity, from, to)."""
    wanted = []
    for part in catalogue.active(depot):
        if not part["bin"]:
            continue
        missing = part["reorder"] - allocation.available(depot, part["sku"])
        for location, lot, quantity in ledger.holdings(depot, part["sku"]):
            is_bulk = locations.get(depot, location)["kind"] == "bulk"
            if missing > 0 and is_bulk and lots.is_sellable(depot, lot):
                wanted.append((part["sku"], lot, min(missing, quantity), location, part["bin"]))
                missing -= quantity
    return wanted


def require_free(depot, sku, location, lot, quantity):
    """Refuses to take goods that an order has reserved."""
    reserved = allocation.reservations(depot, sku).get((location, lot), 0)
    free = ledger.balance(depot, sku, location, lot) - reserved
    if quantity > free:
        raise Shortage(f"{location} has {free} of {sku} free, not {quantity}")


def _open_to_hands(depot, code):
    location = locations.get(depot, code)
    if location["kind"] == "staging":
        raise Invalid(f"what is in {location['code']} belongs to picked orders")
    return location["code"]
