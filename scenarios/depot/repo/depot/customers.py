"""The firms that have an account with the depot."""

from depot import audit, fields, money, settings
from depot.errors import Invalid, WrongState


def _parsers(depot):
    return {
        "name": fields.text,
        "address": lambda text: fields.text(text, "address"),
        "email": fields.email,
        "terms": lambda text: fields.whole(text, "terms"),
        "limit": lambda text: money.parse(text, "credit limit"),
        "discount": lambda text: money.parse_rate(text, "discount"),
        "prices": lambda text: depot.find("price_lists", text)["code"],
        "carrier": lambda text: depot.find("carriers", text)["code"],
        "exempt": lambda text: fields.yes_or_no(text, "exempt"),
    }


def get(depot, code):
    return depot.find("customers", code)


def add(depot, code, given):
    code = fields.code(code, "customer")
    if "name" not in given:
        raise Invalid(f"{code} needs a name")
    customer = {
        "code": code,
        "opened": depot.today,
        "address": None,
        "email": None,
        "terms": settings.get(depot, "default_terms"),
        "limit": settings.get(depot, "default_limit"),
        "discount": 0,
        "prices": None,
        "carrier": None,
        "exempt": False,
        "stop": None,
        **fields.parsed(given, _parsers(depot)),
    }
    depot.insert("customers", code, customer)
    audit.record(depot, "customer.add", code, customer["name"])
    return customer


def change(depot, code, given):
    customer = get(depot, code)
    values = fields.parsed(given, _parsers(depot))
    return audit.update(depot, "customer.set", customer["code"], customer, values)


def stop(depot, customer, reason):
    """No order of a customer that is on stop can be confirmed."""
    if customer["stop"]:
        raise WrongState(f"{customer['code']} is on stop already")
    customer["stop"] = fields.text(reason, "reason")
    audit.record(depot, "customer.stop", customer["code"], customer["stop"])


def resume(depot, customer):
    if not customer["stop"]:
        raise WrongState(f"{customer['code']} is not on stop")
    customer["stop"] = None
    audit.record(depot, "customer.resume", customer["code"])


def address_lines(customer):
    """The name and address as they stand on a document."""
    parts = (customer["address"] or "").split(",")
    return [customer["name"], *(part.strip() for part in parts if part.strip())]
