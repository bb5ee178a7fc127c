"""Sales orders, from the first line to confirmation.

An order goes draft, confirmed, allocated, picked, shipped, invoiced. Until it is picked it can be cancelled.
"""

from depot import allocation, audit, catalogue, credit, customers, dates, fields, money, pricing, settings
from depot.context import require_status
from depot.errors import NotFound, WrongState
from depot.log import Logger

log = Logger("depot.orders")

STATUSES = ("draft", "confirmed", "allocated", "picked", "shipped", "invoiced", "cancelled")


def get(depot, number):
    return depot.find("orders", number)


def create(depot, customer_code, reference=None):
    """`reference` is the customer's own order number."""
    customer = customers.get(depot, customer_code)
    record = {
        "customer": customer["code"],
        "reference": fields.text(reference, "reference") if reference else None,
        "status": "draft",
        "lines": [],
        "promised": None,
        "shipment": None,
        "invoice": None,
    }
    if reference and any(other["reference"] == record["reference"] for other in of_customer(depot, customer)):
        log.warning(f"{customer['code']} has used the reference {record['reference']} before")
    order = depot.file("orders", "SO", record)
    audit.record(depot, "order.new", order["number"], customer["code"])
    return order


def add_line(depot, order, part, quantity, price=None):
    """Adding more of a part prices its whole line again, unless a price was agreed for it."""
    require_status(order, "draft")
    line = next((line for line in order["lines"] if line["sku"] == part["sku"]), None)
    if line is None:
        line = {"sku": part["sku"], "quantity": 0, "tax": part["tax"], "agreed": False, "reserved": [], "picked": []}
        order["lines"].append(line)
    line["quantity"] += quantity
    if price is not None:
        line["price"] = price
        line["agreed"] = True
    elif not line["agreed"]:
        customer = customers.get(depot, order["customer"])
        line["price"] = pricing.unit_price(depot, customer, part, line["quantity"])
    if pricing.margin(line["price"], part["cost"]) < settings.get(depot, "thin_margin"):
        log.warning(f"{part['sku']} at {money.show(line['price'])} leaves a thin margin on {money.show(part['cost'])}")
    audit.record(depot, "order.add", order["number"], f"{quantity} of {part['sku']}")
    return line


def remove_line(depot, order, part):
    require_status(order, "draft")
    order["lines"].remove(line_for(order, part["sku"]))
    audit.record(depot, "order.remove", order["number"], part["sku"])


def line_for(order, sku):
    for line in order["lines"]:
        if line["sku"] == sku:
            return line
    raise NotFound(f"{order['number']} has no line for {sku}")


def net(order):
    """The value of the goods, without carriage or tax."""
    return sum(line["quantity"] * line["price"] for line in order["lines"])


def weight(depot, order):
    """In grams."""
    return sum(line["quantity"] * catalogue.get(depot, line["sku"])["weight"] for line in order["lines"])


def confirm(depot, order):
    require_status(order, "draft")
    if not order["lines"]:
        raise WrongState(f"{order['number']} has no lines")
    credit.require_room(depot, customers.get(depot, order["customer"]), order)
    order["status"] = "confirmed"
    order["promised"] = dates.add_working_days(depot, depot.today, settings.get(depot, "handling_days"))
    audit.record(depot, "order.confirm", order["number"], money.show(net(order)))


def reopen(depot, order):
    """Back to a draft, so that its lines can change. It loses what it had reserved."""
    require_status(order, "confirmed", "allocated")
    allocation.give_up(order)
    order["status"] = "draft"
    order["promised"] = None
    audit.record(depot, "order.reopen", order["number"])


def cancel(depot, order):
    require_status(order, "draft", "confirmed", "allocated")
    allocation.give_up(order)
    order["status"] = "cancelled"
    audit.record(depot, "order.cancel", order["number"])


def repeat(depot, order):
    """A new draft with the same goods at today's prices, without parts that have been discontinued."""
    copy = create(depot, order["customer"])
    for line in order["lines"]:
        part = catalogue.get(depot, line["sku"])
        if part["active"]:
            add_line(depot, copy, part, line["quantity"])
        else:
            log.warning(f"{part['sku']} is discontinued and was left off {copy['number']}")
    return copy


def of_customer(depot, customer):
    return [order for order in depot.rows("orders") if order["customer"] == customer["code"]]
