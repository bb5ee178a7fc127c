"""The `po` commands."""

from depot import catalogue, dates, documents, fields, layout, money, purchasing, receiving, suppliers, units


def new(depot, supplier):
    return [f"{purchasing.create(depot, supplier)['number']} started"]


def add(depot, number, sku, qty, cost=None):
    purchase = purchasing.get(depot, number)
    part = catalogue.get_active(depot, sku)
    cents = None if cost is None else money.parse(cost, "cost")
    line = purchasing.add_line(depot, purchase, part, units.quantity(qty, part), cents)
    return [f"{purchase['number']} has {line['quantity']} of {line['sku']} at {money.show(line['cost'])}"]


def remove(depot, number, sku):
    purchase = purchasing.get(depot, number)
    part = catalogue.get(depot, sku)
    purchasing.remove_line(depot, purchase, part)
    return [f"{part['sku']} taken off {purchase['number']}"]


def send(depot, number):
    purchase = purchasing.get(depot, number)
    purchasing.send(depot, purchase)
    return [f"{purchase['number']} sent, expected {purchase['expected']}"]


def expect(depot, number, date):
    purchase = purchasing.get(depot, number)
    purchasing.postpone(depot, purchase, dates.parse(date))
    return [f"{purchase['number']} now expected {purchase['expected']}"]


def receive(depot, number, sku, qty, lot=None, expires=None, damaged="0"):
    purchase = purchasing.get(depot, number)
    part = catalogue.get(depot, sku)
    spoilt = fields.whole(damaged, "--damaged")
    receipt = receiving.receive(depot, purchase, part, units.quantity(qty, part), lot, expires, spoilt)
    return [_booked(receipt)]


def receive_all(depot, number):
    return [_booked(receipt) for receipt in receiving.receive_rest(depot, purchasing.get(depot, number))]


def cancel(depot, number):
    purchase = purchasing.get(depot, number)
    purchasing.cancel(depot, purchase)
    return [f"{purchase['number']} cancelled"]


def show(depot, number):
    purchase = purchasing.get(depot, number)
    details = [
        ("Purchase order", purchase["number"]),
        ("Supplier", purchase["supplier"]),
        ("Status", purchase["status"]),
        ("Sent", purchase["sent"]),
        ("Expected", purchase["expected"]),
        ("Receipts", ", ".join(receipt["number"] for receipt in receiving.receipts_of(depot, purchase))),
        ("Total", money.show(purchasing.total(purchase))),
    ]
    rows = [(line["sku"], line["quantity"], line["received"], money.show(line["cost"])) for line in purchase["lines"]]
    return layout.blocks(layout.form(details), layout.table(("SKU", ">Ordered", ">Received", ">Cost"), rows))


def paper(depot, number):
    return documents.purchase_order(depot, purchasing.get(depot, number))


def listing(depot, status=None, supplier=None):
    found = depot.rows("purchases")
    if status:
        status = fields.choice(status, purchasing.STATUSES, "status")
        found = [purchase for purchase in found if purchase["status"] == status]
    if supplier:
        code = suppliers.get(depot, supplier)["code"]
        found = [purchase for purchase in found if purchase["supplier"] == code]
    rows = []
    for purchase in found:
        total = money.show(purchasing.total(purchase))
        rows.append((purchase["number"], purchase["supplier"], purchase["status"], purchase["expected"], total))
    return layout.table(("Order", "Supplier", "Status", "Expected", ">Total"), rows)


def _booked(receipt):
    return f"{receipt['number']} booked in {receipt['quantity']} of {receipt['sku']}"
