"""Reports on what has been sold. They go by invoices, before returns, and leave out carriage and tax."""

from depot import catalogue, dates, fields, invoices, layout, money, orders, pricing

# What the sales report can be broken down by.
KEYS = {
    "customer": lambda depot, invoice, line: invoice["customer"],
    "part": lambda depot, invoice, line: line["sku"],
    "group": lambda depot, invoice, line: catalogue.get(depot, line["sku"])["group"],
    "month": lambda depot, invoice, line: dates.month_of(invoice["date"]),
}


def sales(depot, by="customer", since=None, until=None):
    """Months are in their own order, and anything else has the largest first."""
    by = fields.choice(by, KEYS, "--by")
    sums = {}
    for invoice in invoices.in_period(depot, dates.Period(since, until)):
        for line in invoice["lines"]:
            key = KEYS[by](depot, invoice, line)
            net, cost = sums.get(key, (0, 0))
            sums[key] = (net + line["net"], cost + line["cost"])
    keys = sorted(sums)
    if by != "month":
        keys.sort(key=lambda key: -sums[key][0])
    rows = [_with_margin(key, *sums[key]) for key in keys]
    footer = _with_margin("Total", sum(net for net, _ in sums.values()), sum(cost for _, cost in sums.values()))
    return layout.table((by.capitalize(), ">Net", ">Cost", ">Margin"), rows, footer)


def order_book(depot):
    """The orders that are not invoiced yet, by how far they have got."""
    rows = []
    for status in ("draft", "confirmed", "allocated", "picked", "shipped"):
        found = [order for order in depot.rows("orders") if order["status"] == status]
        if found:
            rows.append((status, len(found), money.show(sum(map(orders.net, found)))))
    return layout.table(("Status", ">Orders", ">Net"), rows)


def service(depot, since=None, until=None):
    """How many of each month's shipments left by the day that was promised."""
    period = dates.Period(since, until)
    months = {}
    for shipment in depot.rows("shipments"):
        if shipment["date"] in period:
            promised = orders.get(depot, shipment["order"])["promised"]
            delay = dates.working_days_between(depot, promised, shipment["date"])
            months.setdefault(dates.month_of(shipment["date"]), []).append(delay)
    rows = []
    for month, delays in sorted(months.items()):
        punctual = money.rate_of(delays.count(0), len(delays))
        rows.append((month, len(delays), money.show_rate(punctual), max(delays)))
    return layout.table(("Month", ">Shipments", ">On time", ">Worst delay"), rows)


def _with_margin(label, net, cost):
    return (label, money.show(net), money.show(cost), money.show_rate(pricing.margin(net, cost)))
