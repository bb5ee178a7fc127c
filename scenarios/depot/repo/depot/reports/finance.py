"""Reports for whoever keeps the books."""

from depot import accounts, credit, dates, layout, money

# Each column of the aged debt, and the most calendar days past due that it holds.
AGES = (("Current", 0), ("1-30", 30), ("31-60", 60), ("Older", None))


def aged(depot):
    """What each customer owes, by how long ago it was due."""
    rows = []
    totals = [0] * len(AGES)
    for customer in depot.rows("customers"):
        columns = [0] * len(AGES)
        for invoice in accounts.open_invoices(depot, customer):
            column = _column(dates.days_between(invoice["due"], depot.today))
            columns[column] += accounts.owing(invoice)
            totals[column] += accounts.owing(invoice)
        if any(columns):
            rows.append((customer["code"], *map(money.show, columns), money.show(sum(columns))))
    headings = ("Customer", *(f">{name}" for name, _ in AGES), ">Total")
    return layout.table(headings, rows, ("Total", *map(money.show, totals), money.show(sum(totals))))


def exposure(depot):
    """The customers that use any credit, with those nearest their limit first."""
    found = []
    for customer in depot.rows("customers"):
        used = credit.exposure(depot, customer)
        if used > 0:
            found.append((customer["limit"] - used, customer, used))
    found.sort(key=lambda entry: entry[0])
    rows = [
        (customer["code"], money.show(customer["limit"]), money.show(used), money.show(left), bool(customer["stop"]))
        for left, customer, used in found
    ]
    return layout.table(("Customer", ">Limit", ">Used", ">Left", "Stop"), rows)


def takings(depot, since=None, until=None):
    """Payments by day and method, to tick off against the bank and the till."""
    period = dates.Period(since, until)
    sums = {}
    for payment in depot.rows("payments"):
        if payment["date"] in period and not payment["bounced"]:
            key = (payment["date"], payment["method"])
            sums[key] = sums.get(key, 0) + payment["total"]
    rows = [(day, method, money.show(amount)) for (day, method), amount in sorted(sums.items())]
    return layout.table(("Date", "Method", ">Amount"), rows, ("Total", "", money.show(sum(sums.values()))))


def _column(days):
    return next(index for index, (_, most) in enumerate(AGES) if most is None or days <= most)
