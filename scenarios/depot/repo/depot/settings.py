"""The figures that the office may change without a new release."""

from depot import audit, fields, money
from depot.errors import NotFound

# How each kind of value is read and shown.
KINDS = {
    "text": (fields.text, str),
    "days": (fields.whole, str),
    "money": (money.parse, money.show),
    "rate": (money.parse_rate, money.show_rate),
}

# name: (kind, default, meaning)
KNOWN = {
    "company": ("text", "Northgate Parts Ltd", "The name at the head of documents"),
    "bank_account": ("text", "00-00-00 00000000", "Where invoices ask to be paid"),
    "default_terms": ("days", 20, "Working days that a new customer has to pay"),
    "default_limit": ("money", 100_000, "A new customer's credit limit"),
    "default_lead_time": ("days", 5, "Working days that a new supplier takes to deliver"),
    "handling_days": ("days", 1, "Working days from confirming an order to shipping it"),
    "slow_after": ("days", 90, "Calendar days without a sale after which a part is slow"),
    "thin_margin": ("rate", 1000, "The margin below which an order line draws a warning"),
}


def get(depot, name):
    return depot.table("settings").get(name, _known(name)[1])


def shown(depot, name):
    _, show = KINDS[_known(name)[0]]
    return show(get(depot, name))


def change(depot, name, text):
    parse, _ = KINDS[_known(name)[0]]
    before = shown(depot, name)
    depot.table("settings")[name] = parse(text, name)
    audit.record(depot, "setting.set", name, f"{before} -> {shown(depot, name)}")


def reset(depot, name):
    _known(name)
    if depot.table("settings").pop(name, None) is not None:
        audit.record(depot, "setting.reset", name)


def _known(name):
    if name not in KNOWN:
        raise NotFound(f"no setting {name}")
    return KNOWN[name]
