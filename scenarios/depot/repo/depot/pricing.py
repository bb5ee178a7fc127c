"""What a customer pays for a part.

The lowest of these wins, and they never add up:

- the list price less the customer's own discount,
- the price on the customer's price list for that quantity,
- the list price less a promotion that is running.
"""

from depot import audit, catalogue, dates, fields, money
from depot.errors import Invalid, NotFound


def unit_price(depot, customer, part, quantity):
    return min(price for price, _ in candidates(depot, customer, part, quantity))


def candidates(depot, customer, part, quantity):
    """(price, where it comes from) for each price that applies."""
    found = [(part["price"], "list price")]
    if customer["discount"]:
        label = f"discount of {money.show_rate(customer['discount'])}"
        found.append((money.less(part["price"], customer["discount"]), label))
    if customer["prices"]:
        breaks = depot.find("price_lists", customer["prices"])["breaks"].get(part["sku"], [])
        reached = [(least, price) for least, price in breaks if least <= quantity]
        if reached:
            least, price = max(reached)
            found.append((price, f"{customer['prices']} from {least}"))
    for promotion in running(depot):
        if promotion["group"] == part["group"]:
            found.append((money.less(part["price"], promotion["rate"]), f"promotion {promotion['code']}"))
    return found


def margin(price, cost):
    """As a rate of the price."""
    return money.rate_of(price - cost, price)


def add_list(depot, code, name):
    code = fields.code(code, "price list")
    price_list = depot.insert("price_lists", code, {"code": code, "name": fields.text(name), "breaks": {}})
    audit.record(depot, "price.new", code, price_list["name"])
    return price_list


def set_break(depot, code, sku, least, price):
    """Sets the price from a quantity upward. Buying more never costs more apiece."""
    price_list = depot.find("price_lists", code)
    part = catalogue.get(depot, sku)
    others = [pair for pair in price_list["breaks"].get(part["sku"], []) if pair[0] != least]
    breaks = sorted([*others, [least, price]])
    prices = [pair[1] for pair in breaks]
    if prices != sorted(prices, reverse=True):
        raise Invalid(f"{part['sku']} would cost more apiece in a larger quantity")
    price_list["breaks"][part["sku"]] = breaks
    audit.record(depot, "price.set", price_list["code"], f"{part['sku']} from {least} at {money.show(price)}")
    return part


def drop_part(depot, code, sku):
    price_list = depot.find("price_lists", code)
    part = catalogue.get(depot, sku)
    if not price_list["breaks"].pop(part["sku"], None):
        raise NotFound(f"{price_list['code']} has no price for {part['sku']}")
    audit.record(depot, "price.drop", price_list["code"], part["sku"])
    return part


def add_promotion(depot, code, group, rate, first, last):
    code = fields.code(code, "promotion")
    period = dates.Period(first, last)
    group = group.lower()
    if not any(part["group"] == group for part in depot.rows("parts")):
        raise Invalid(f"no part is in the group {group}")
    promotion = {"code": code, "group": group, "rate": rate, "first": period.since, "last": period.until}
    depot.insert("promotions", code, promotion)
    audit.record(depot, "promotion.add", code, f"{money.show_rate(rate)} off {group}")
    return promotion


def running(depot):
    return [
        promotion for promotion in depot.rows("promotions") if promotion["first"] <= depot.today <= promotion["last"]
    ]
