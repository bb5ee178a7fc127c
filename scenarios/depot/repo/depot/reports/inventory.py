"""Reports on what is in the building."""

from depot import allocation, catalogue, dates, layout, ledger, money, settings

# The shares of the cost of goods shipped at which classes A and B end.
CLASS_LIMITS = (("A", 8000), ("B", 9500))


def valuation(depot, group=None):
    """Stock at average cost."""
    rows = []
    total = 0
    for part in depot.rows("parts"):
        held = ledger.on_hand(depot, part["sku"])
        if not held or (group and part["group"] != group.lower()):
            continue
        total += held * part["cost"]
        rows.append((part["sku"], held, money.show(part["cost"]), money.show(held * part["cost"])))
    return layout.table(("SKU", ">On hand", ">Cost", ">Value"), rows, ("Total", "", "", money.show(total)))


def slow(depot):
    """Parts in stock that have not shipped for a long time, with the most money tied up first."""
    found = []
    for part in depot.rows("parts"):
        held = ledger.on_hand(depot, part["sku"])
        if not held:
            continue
        last_sale = ledger.last_date(depot, part["sku"], "shipment")
        first_movement, _ = next(ledger.history(depot, part["sku"]))
        idle = dates.days_between(last_sale or first_movement["date"], depot.today)
        if idle > settings.get(depot, "slow_after"):
            found.append((held * part["cost"], part["sku"], last_sale, idle))
    found.sort(key=lambda entry: -entry[0])
    rows = [(sku, last_sale, idle, money.show(value)) for value, sku, last_sale, idle in found]
    return layout.table(("SKU", "Last sale", ">Idle days", ">Value"), rows)


def backorders(depot):
    rows = []
    for order in allocation.waiting(depot):
        for line in order["lines"]:
            if short := allocation.missing(line):
                free = allocation.available(depot, line["sku"])
                rows.append((order["number"], order["customer"], order["promised"], line["sku"], short, free))
    return layout.table(("Order", "Customer", "Promised", "SKU", ">Missing", ">Available"), rows)


def abc(depot, since=None, until=None):
    """Ranks the active parts by the cost of what has shipped, to show which deserve the nearest bins."""
    period = dates.Period(since, until)
    used = {part["sku"]: 0 for part in catalogue.active(depot)}
    for movement in depot.table("movements"):
        if movement["kind"] == "shipment" and movement["date"] in period and movement["sku"] in used:
            used[movement["sku"]] -= movement["change"] * movement["cost"]
    total = sum(used.values())
    rows = []
    before = 0
    for sku in sorted(used, key=lambda sku: -used[sku]):
        reached = money.rate_of(before, total)
        grade = next((name for name, limit in CLASS_LIMITS if used[sku] and reached < limit), "C")
        rows.append((sku, grade, money.show(used[sku]), money.show_rate(money.rate_of(used[sku], total))))
        before += used[sku]
    return layout.table(("SKU", "Class", ">Shipped", ">Share"), rows)


def shrinkage(depot, since=None, until=None):
    """What corrections and counts have added or taken away, by cause."""
    period = dates.Period(since, until)
    causes = {}
    for movement in depot.table("movements"):
        if movement["kind"] not in ("adjustment", "count") or movement["date"] not in period:
            continue
        cause = "counted" if movement["kind"] == "count" else movement["reference"]
        if cause != "opening":
            quantity, value = causes.get(cause, (0, 0))
            causes[cause] = (quantity + movement["change"], value + movement["change"] * movement["cost"])
    rows = [(cause, quantity, money.show(value)) for cause, (quantity, value) in sorted(causes.items())]
    return layout.table(("Cause", ">Units", ">Value"), rows)
