"""Reports for whoever does the buying."""

from depot import catalogue, dates, layout, money, purchasing, suppliers


def incoming(depot):
    """What suppliers still owe, with what is expected first at the top."""
    rows = []
    for purchase in sorted(purchasing.awaited(depot), key=lambda purchase: purchase["expected"]):
        for line in purchase["lines"]:
            if quantity := purchasing.outstanding(line):
                rows.append((purchase["expected"], purchase["number"], purchase["supplier"], line["sku"], quantity))
    return layout.table(("Expected", "Order", "Supplier", "SKU", ">Qty"), rows)


def spend(depot, since=None, until=None):
    """What each supplier has delivered, and how much of it came late or damaged."""
    period = dates.Period(since, until)
    by_supplier = {}
    for receipt in depot.rows("receipts"):
        if receipt["date"] in period:
            by_supplier.setdefault(receipt["supplier"], []).append(receipt)
    rows = []
    for code, receipts in sorted(by_supplier.items()):
        value = sum(receipt["quantity"] * receipt["cost"] for receipt in receipts)
        late = sum(receipt["late"] > 0 for receipt in receipts)
        damaged = sum(receipt["damaged"] for receipt in receipts)
        rows.append((code, len(receipts), late, damaged, money.show(value)))
    return layout.table(("Supplier", ">Receipts", ">Late", ">Damaged", ">Value"), rows)


def savings(depot):
    """The parts that another supplier offers for less than the usual one does."""
    rows = []
    for part in catalogue.active(depot):
        sources = suppliers.sources(depot, part)
        if not part["supplier"] or not sources:
            continue
        usual = suppliers.cost_of(suppliers.get(depot, part["supplier"]), part)
        best = suppliers.cost_of(sources[0], part)
        if best < usual:
            rows.append((part["sku"], part["supplier"], money.show(usual), sources[0]["code"], money.show(best)))
    return layout.table(("SKU", "Usual", ">Cost", "Cheapest", ">Offer"), rows)
