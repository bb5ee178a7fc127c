"""How much a customer owes or is about to, and whether it may order more."""

from depot import accounts, money, tax
from depot.errors import CreditRefused
from depot.log import Logger

log = Logger("depot.credit")

# Orders that will be invoiced, and have not been yet.
COMMITTED = ("confirmed", "allocated", "picked", "shipped")
NEARLY_FULL = 9000


def gross(depot, customer, order):
    """An order's goods with tax. Carriage is not known until it ships."""
    amounts = [(line["tax"], line["quantity"] * line["price"]) for line in order["lines"]]
    return tax.totals(tax.breakdown(depot, customer, amounts, depot.today))["total"]


def exposure(depot, customer):
    total = accounts.balance(depot, customer)
    for order in depot.table("orders").values():
        if order["customer"] == customer["code"] and order["status"] in COMMITTED:
            total += gross(depot, customer, order)
    return total


def headroom(depot, customer):
    return customer["limit"] - exposure(depot, customer)


def require_room(depot, customer, order):
    code = customer["code"]
    if customer["stop"]:
        raise CreditRefused(f"{code} is on stop: {customer['stop']}")
    after = exposure(depot, customer) + gross(depot, customer, order)
    if after > customer["limit"]:
        raise CreditRefused(f"{code} would be {money.show(after - customer['limit'])} over its limit")
    if after > money.percent(customer["limit"], NEARLY_FULL):
        log.info(f"{code} has used {money.show(after)} of its limit of {money.show(customer['limit'])}")
