"""The papers that leave the building: purchase orders, delivery notes, invoices, credit notes and statements."""

from depot import accounts, catalogue, customers, layout, money, settings, suppliers, units


def purchase_order(depot, purchase):
    supplier = suppliers.get(depot, purchase["supplier"])
    rows = []
    total = 0
    for line in purchase["lines"]:
        value = line["quantity"] * line["cost"]
        theirs = supplier["offers"].get(line["sku"], {}).get("reference")
        name = catalogue.get(depot, line["sku"])["name"]
        rows.append((line["sku"], theirs, name, line["quantity"], money.show(line["cost"]), money.show(value)))
        total += value
    headings = ("Our code", "Your code", "Description", ">Qty", ">Cost", ">Value")
    return layout.blocks(
        _head(depot, "Purchase order", purchase),
        layout.form([("To", supplier["name"]), ("Mail", supplier["email"]), ("Deliver by", purchase["expected"])]),
        layout.table(headings, rows, ("Total", "", "", "", "", money.show(total))),
    )


def delivery_note(depot, shipment):
    """It travels with the goods, so it shows no prices."""
    order = depot.find("orders", shipment["order"])
    rows = []
    for item in shipment["items"]:
        part = catalogue.get(depot, item["sku"])
        rows.append((item["sku"], part["name"], item["lot"], item["quantity"], part["unit"]))
    details = [
        ("Order", order["number"]),
        ("Your reference", order["reference"]),
        ("Carrier", depot.find("carriers", shipment["carrier"])["name"]),
        ("Weight", units.show_weight(shipment["weight"])),
        ("Arrives", shipment["arrives"]),
    ]
    return layout.blocks(
        _head(depot, "Delivery note", shipment),
        _addressee(depot, shipment),
        layout.form(details),
        layout.table(("SKU", "Description", "Lot", ">Qty", "Unit"), rows),
    )


def invoice(depot, bill):
    order = depot.find("orders", bill["order"])
    rows = []
    for line in bill["lines"]:
        name = catalogue.get(depot, line["sku"])["name"]
        rows.append((line["sku"], name, line["quantity"], money.show(line["price"]), money.show(line["net"])))
    terms = [
        ("Owing", money.show(accounts.owing(bill))),
        ("Due", bill["due"]),
        ("Pay to", settings.get(depot, "bank_account")),
    ]
    return layout.blocks(
        _head(depot, "Invoice", bill),
        _addressee(depot, bill),
        layout.form([("Order", order["number"]), ("Your reference", order["reference"])]),
        layout.table(("SKU", "Description", ">Qty", ">Price", ">Net"), rows),
        layout.form([("Carriage", money.show(bill["carriage"])), *_sums(bill)]),
        layout.form(terms),
    )


def credit_note(depot, note):
    claim = depot.find("returns", note["return"])
    details = [
        ("Invoice", note["invoice"]),
        ("Return", claim["number"]),
        ("Goods", f"{claim['quantity']} of {claim['sku']}"),
        ("Reason", claim["reason"]),
    ]
    return layout.blocks(
        _head(depot, "Credit note", note),
        _addressee(depot, note),
        layout.form(details),
        layout.form(_sums(note)),
    )


def statement(depot, customer, period):
    """What happened before the period is brought forward as one figure."""
    running = 0
    brought_forward = 0
    rows = []
    for day, number, what, amount in accounts.activity(depot, customer):
        if period.until and day > period.until:
            break
        running += amount
        if day in period:
            rows.append((day, number, what, money.show(amount), money.show(running)))
        else:
            brought_forward = running
    return layout.blocks(
        [*layout.title(f"Statement for {customer['code']}"), settings.get(depot, "company")],
        customers.address_lines(customer),
        layout.form([("Brought forward", money.show(brought_forward) if period.since else None)]),
        layout.table(("Date", "Number", "What", ">Amount", ">Balance"), rows),
        layout.form([("Balance", money.show(running))]),
    )


def _head(depot, kind, document):
    return [*layout.title(f"{kind} {document['number']}"), settings.get(depot, "company"), f"Date: {document['date']}"]


def _addressee(depot, document):
    return customers.address_lines(customers.get(depot, document["customer"]))


def _sums(document):
    pairs = [("Net", money.show(document["net"]))]
    for band in document["bands"]:
        pairs.append((f"Tax {band['code']} at {money.show_rate(band['rate'])}", money.show(band["tax"])))
    return [*pairs, ("Total", money.show(document["total"]))]
