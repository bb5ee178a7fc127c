"""The `invoice` and `payment` commands."""

from depot import accounts, customers, dates, documents, invoices, layout, money, orders, payments


def new(depot, order):
    return [_raised(invoices.create(depot, orders.get(depot, order)))]


def new_for_all(depot):
    return [_raised(invoice) for invoice in invoices.create_all(depot)] or [layout.NOTHING]


def show(depot, number):
    return documents.invoice(depot, invoices.get(depot, number))


def listing(depot, customer=None, unpaid=False, since=None, until=None):
    code = customers.get(depot, customer)["code"] if customer else None
    rows = []
    for invoice in invoices.in_period(depot, dates.Period(since, until)):
        owing = accounts.owing(invoice)
        if code in (None, invoice["customer"]) and (owing or not unpaid):
            amounts = (money.show(invoice["total"]), money.show(owing))
            state = invoices.state(depot, invoice)
            rows.append((invoice["number"], invoice["customer"], invoice["due"], *amounts, state))
    return layout.table(("Invoice", "Customer", "Due", ">Total", ">Owing", "State"), rows)


def pay(depot, customer, amount, method="transfer", invoice=None, reference=None):
    payer = customers.get(depot, customer)
    payment = payments.take(depot, payer, money.parse(amount), method, invoice, reference)
    return [f"{payment['number']} booked, balance {money.show(accounts.balance(depot, payer))}"]


def bounce(depot, number):
    payment = payments.get(depot, number)
    payments.bounce(depot, payment)
    return [f"{payment['number']} bounced, {payment['customer']} on stop"]


def show_payment(depot, number):
    payment = payments.get(depot, number)
    details = [
        ("Payment", payment["number"]),
        ("Date", payment["date"]),
        ("Customer", payment["customer"]),
        ("Method", payment["method"]),
        ("Reference", payment["reference"]),
        ("Amount", money.show(payment["total"])),
        ("Spare", money.show(accounts.spare(payment))),
        ("Bounced", payment["bounced"]),
    ]
    rows = [(invoice, money.show(amount)) for invoice, amount in payment["applied"]]
    return layout.blocks(layout.form(details), layout.table(("Invoice", ">Settled"), rows))


def _raised(invoice):
    return f"{invoice['number']} for {money.show(invoice['total'])}, due {invoice['due']}"
