"""Bills for shipped orders. What an invoice charges never changes; a credit note corrects it."""

from depot import accounts, audit, customers, dates, money, shipping, tax
from depot.context import require_status


def get(depot, number):
    return depot.find("invoices", number)


def create(depot, order):
    require_status(order, "shipped")
    customer = customers.get(depot, order["customer"])
    shipment = shipping.get(depot, order["shipment"])
    lines = [_line(line, shipment) for line in order["lines"]]
    amounts = [(line["tax"], line["net"]) for line in lines]
    if shipment["carriage"]:
        amounts.append((tax.CARRIAGE_CODE, shipment["carriage"]))
    record = {
        "order": order["number"],
        "customer": customer["code"],
        "due": dates.add_working_days(depot, depot.today, customer["terms"]),
        "lines": lines,
        "carriage": shipment["carriage"],
        "settled": 0,
        **tax.totals(tax.breakdown(depot, customer, amounts, depot.today)),
    }
    invoice = depot.file("invoices", "IN", record)
    order["status"] = "invoiced"
    order["invoice"] = invoice["number"]
    audit.record(depot, "invoice.new", invoice["number"], f"{order['number']} for {money.show(invoice['total'])}")
    accounts.use_spare_money(depot, customer)
    return invoice


def create_all(depot):
    return [create(depot, order) for order in depot.rows("orders") if order["status"] == "shipped"]


def state(depot, invoice):
    if not accounts.owing(invoice):
        return "paid"
    return "overdue" if is_overdue(depot, invoice) else "open"


def is_overdue(depot, invoice):
    """An invoice may still be paid on the day that it is due."""
    return accounts.owing(invoice) > 0 and invoice["due"] < depot.today


def in_period(depot, period):
    return [invoice for invoice in depot.rows("invoices") if invoice["date"] in period]


def _line(line, shipment):
    return {
        "sku": line["sku"],
        "quantity": line["quantity"],
        "price": line["price"],
        "net": line["quantity"] * line["price"],
        "tax": line["tax"],
        "cost": shipping.cost_of_goods(shipment, line["sku"]),
    }
