"""A customer's account: which payments and credit notes have settled which invoices.

Payments and credit notes are both *funds*. Each has a `total`, and in `applied` the [invoice, amount] pairs that it
has gone to. What is left of one is spare, and goes to the next invoice.
"""


def owing(invoice):
    return invoice["total"] - invoice["settled"]


def spare(fund):
    if fund.get("bounced"):
        return 0
    return fund["total"] - sum(amount for _, amount in fund["applied"])


def documents(depot, table, customer):
    return [document for document in depot.rows(table) if document["customer"] == customer["code"]]


def open_invoices(depot, customer):
    """The one that is due first comes first."""
    unpaid = [invoice for invoice in documents(depot, "invoices", customer) if owing(invoice)]
    return sorted(unpaid, key=lambda invoice: invoice["due"])


def funds(depot, customer):
    return documents(depot, "credits", customer) + documents(depot, "payments", customer)


def balance(depot, customer):
    """What the customer owes. Negative if it is in credit."""
    owed = sum(owing(invoice) for invoice in documents(depot, "invoices", customer))
    return owed - sum(spare(fund) for fund in funds(depot, customer))


def apply(fund, invoice):
    """Settles as much of the invoice as the fund can."""
    amount = min(spare(fund), owing(invoice))
    if amount:
        fund["applied"].append([invoice["number"], amount])
        invoice["settled"] += amount


def unapply(depot, fund):
    for number, amount in fund["applied"]:
        depot.find("invoices", number)["settled"] -= amount
    fund["applied"] = []


def use_spare_money(depot, customer):
    for fund in funds(depot, customer):
        if spare(fund):
            for invoice in open_invoices(depot, customer):
                apply(fund, invoice)


def activity(depot, customer):
    """(date, number, what, amount) for all that has changed the balance, oldest first."""
    events = []
    for invoice in documents(depot, "invoices", customer):
        events.append((invoice["date"], invoice["number"], "invoice", invoice["total"]))
    for note in documents(depot, "credits", customer):
        events.append((note["date"], note["number"], "credit note", -note["total"]))
    for payment in documents(depot, "payments", customer):
        events.append((payment["date"], payment["number"], "payment", -payment["total"]))
        if payment["bounced"]:
            events.append((payment["bounced"], payment["number"], "bounced", payment["total"]))
    return sorted(events, key=lambda event: event[0])
