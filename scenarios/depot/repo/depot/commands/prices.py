"""The `price`, `promotion` and `tax` commands."""

from depot import catalogue, customers, dates, fields, layout, money, pricing, tax, units


def new(depot, code, name):
    return [f"{pricing.add_list(depot, code, name)['code']} added"]


def set_break(depot, code, sku, price, least="1"):
    cents = money.parse(price, "price")
    quantity = fields.positive(least, "--least")
    part = pricing.set_break(depot, code, sku, quantity, cents)
    return [f"{part['sku']} costs {money.show(cents)} from {quantity} on {code.upper()}"]


def drop(depot, code, sku):
    return [f"{pricing.drop_part(depot, code, sku)['sku']} taken off {code.upper()}"]


def show(depot, code):
    price_list = depot.find("price_lists", code)
    users = [customer["code"] for customer in depot.rows("customers") if customer["prices"] == price_list["code"]]
    rows = []
    for sku, breaks in sorted(price_list["breaks"].items()):
        cost = catalogue.get(depot, sku)["cost"]
        for least, price in breaks:
            rows.append((sku, least, money.show(price), money.show_rate(pricing.margin(price, cost))))
    return layout.blocks(
        layout.form([("Price list", price_list["name"]), ("Customers", ", ".join(users))]),
        layout.table(("SKU", ">From", ">Price", ">Margin"), rows),
    )


def check(depot, customer, sku, qty="1"):
    part = catalogue.get(depot, sku)
    found = pricing.candidates(depot, customers.get(depot, customer), part, units.quantity(qty, part))
    rows = [(source, money.show(price)) for price, source in found]
    return layout.blocks(layout.form([("Price", money.show(min(found)[0]))]), layout.table(("Source", ">Price"), rows))


def add_promotion(depot, code, group, rate, first, last):
    promotion = pricing.add_promotion(depot, code, group, money.parse_rate(rate), dates.parse(first), dates.parse(last))
    return [f"{promotion['code']} added"]


def list_promotions(depot):
    running = pricing.running(depot)
    rows = []
    for promotion in depot.rows("promotions"):
        days = (promotion["first"], promotion["last"], promotion in running)
        rows.append((promotion["code"], promotion["group"], money.show_rate(promotion["rate"]), *days))
    return layout.table(("Promotion", "Group", ">Off", "First", "Last", "Running"), rows)


def set_tax(depot, code, rate, start=None):
    day = dates.parse(start) if start else depot.today
    points = money.parse_rate(rate)
    record = tax.set_rate(depot, code, points, day)
    return [f"{record['code']} is {money.show_rate(points)} from {day}"]


def list_tax(depot):
    rows = []
    for record in depot.rows("tax_codes"):
        rows += [(record["code"], start, money.show_rate(rate)) for start, rate in record["rates"]]
    return layout.table(("Code", "From", ">Rate"), rows)
