"""The `order` commands."""

from depot import allocation, catalogue, customers, fields, layout, money, orders, units


def new(depot, customer, reference=None):
    return [f"{orders.create(depot, customer, reference)['number']} started"]


def add(depot, number, sku, qty, price=None):
    order = orders.get(depot, number)
    part = catalogue.get_active(depot, sku)
    cents = None if price is None else money.parse(price, "price")
    line = orders.add_line(depot, order, part, units.quantity(qty, part), cents)
    return [f"{order['number']} has {line['quantity']} of {line['sku']} at {money.show(line['price'])}"]


def remove(depot, number, sku):
    order = orders.get(depot, number)
    part = catalogue.get(depot, sku)
    orders.remove_line(depot, order, part)
    return [f"{part['sku']} taken off {order['number']}"]


def confirm(depot, number):
    order = orders.get(depot, number)
    orders.confirm(depot, order)
    return [f"{order['number']} confirmed, to ship by {order['promised']}"]


def reopen(depot, number):
    order = orders.get(depot, number)
    orders.reopen(depot, order)
    return [f"{order['number']} is a draft again"]


def allocate(depot, number):
    order = orders.get(depot, number)
    return [_outcome(order, allocation.allocate(depot, order))]


def allocate_all(depot):
    return [_outcome(order, is_whole) for order, is_whole in allocation.allocate_all(depot)] or [layout.NOTHING]


def cancel(depot, number):
    order = orders.get(depot, number)
    orders.cancel(depot, order)
    return [f"{order['number']} cancelled"]


def repeat(depot, number):
    copy = orders.repeat(depot, orders.get(depot, number))
    return [f"{copy['number']} started with {layout.plural(len(copy['lines']), 'line')}"]


def show(depot, number):
    order = orders.get(depot, number)
    details = [
        ("Order", order["number"]),
        ("Customer", order["customer"]),
        ("Reference", order["reference"]),
        ("Status", order["status"]),
        ("Promised", order["promised"]),
        ("Shipment", order["shipment"]),
        ("Invoice", order["invoice"]),
        ("Net", money.show(orders.net(order))),
    ]
    rows = []
    for line in order["lines"]:
        reserved = line["quantity"] - allocation.missing(line)
        value = money.show(line["quantity"] * line["price"])
        rows.append((line["sku"], line["quantity"], reserved, money.show(line["price"]), value))
    return layout.blocks(layout.form(details), layout.table(("SKU", ">Qty", ">Reserved", ">Price", ">Net"), rows))


def listing(depot, status=None, customer=None):
    found = orders.of_customer(depot, customers.get(depot, customer)) if customer else depot.rows("orders")
    if status:
        status = fields.choice(status, orders.STATUSES, "status")
        found = [order for order in found if order["status"] == status]
    rows = [
        (order["number"], order["date"], order["customer"], order["status"], money.show(orders.net(order)))
        for order in found
    ]
    return layout.table(("Order", "Date", "Customer", "Status", ">Net"), rows)


def _outcome(order, is_whole):
    return f"{order['number']} allocated" if is_whole else f"{order['number']} on backorder"
