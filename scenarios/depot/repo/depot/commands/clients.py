"""The `customer` commands."""

from depot import accounts, credit, customers, dates, documents, layout, money
from depot.commands import changed


def add(depot, code, **given):
    return [f"{customers.add(depot, code, given)['code']} added"]


def change(depot, code, **given):
    return changed(code.upper(), customers.change(depot, code, given))


def stop(depot, code, reason):
    customer = customers.get(depot, code)
    customers.stop(depot, customer, reason)
    return [f"{customer['code']} on stop"]


def resume(depot, code):
    customer = customers.get(depot, code)
    customers.resume(depot, customer)
    return [f"{customer['code']} off stop"]


def show(depot, code):
    customer = customers.get(depot, code)
    return layout.form(
        [
            ("Customer", customer["code"]),
            ("Name", customer["name"]),
            ("Address", customer["address"]),
            ("Mail", customer["email"]),
            ("Terms", layout.plural(customer["terms"], "working day")),
            ("Discount", money.show_rate(customer["discount"])),
            ("Price list", customer["prices"]),
            ("Carrier", customer["carrier"]),
            ("Tax exempt", customer["exempt"]),
            ("Limit", money.show(customer["limit"])),
            ("Balance", money.show(accounts.balance(depot, customer))),
            ("Headroom", money.show(credit.headroom(depot, customer))),
            ("Stop", customer["stop"]),
        ]
    )


def statement(depot, code, since=None, until=None):
    return documents.statement(depot, customers.get(depot, code), dates.Period(since, until))


def listing(depot, stopped=False):
    rows = [
        (customer["code"], customer["name"], money.show(accounts.balance(depot, customer)), customer["stop"])
        for customer in depot.rows("customers")
        if customer["stop"] or not stopped
    ]
    return layout.table(("Customer", "Name", ">Balance", "Stop"), rows)
