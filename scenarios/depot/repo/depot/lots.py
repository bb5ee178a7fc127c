"""Batches of the parts that are traced or that go off, such as oils and sealants."""

from depot import dates, fields, ledger
from depot.errors import Invalid

NEVER = "9999-12-31"


def get(depot, code):
    return depot.find("lots", code)


def register(depot, part, code, expires=None):
    """The lot that incoming goods belong to, which is made if it is new. "" for a part without lots."""
    if not part["lots"] or not code:
        return named(depot, part, code or expires)
    code = fields.code(code, "lot")
    expiry = dates.parse(expires, "expiry") if expires else None
    if code in depot.table("lots"):
        if expiry and expiry != get(depot, code)["expires"]:
            raise Invalid(f"lot {code} was booked in with another expiry date")
        return named(depot, part, code)
    if expiry and expiry < depot.today:
        raise Invalid(f"lot {code} expired on {expiry}")
    depot.insert("lots", code, {"code": code, "sku": part["sku"], "received": depot.today, "expires": expiry})
    return code


def named(depot, part, code):
    """The code of a lot that exists, checked against its part. "" for a part without lots."""
    if not part["lots"]:
        if code:
            raise Invalid(f"{part['sku']} is not kept in lots")
        return ""
    if not code:
        raise Invalid(f"{part['sku']} is kept in lots, so give --lot")
    lot = get(depot, code)
    if lot["sku"] != part["sku"]:
        raise Invalid(f"lot {lot['code']} is of {lot['sku']}")
    return lot["code"]


def is_expired(depot, lot):
    """A lot is good up to and including its expiry date."""
    return (lot["expires"] or NEVER) < depot.today


def is_sellable(depot, code):
    if not code:
        return True
    lot = get(depot, code)
    return not is_expired(depot, lot)


def use_first_key(depot, code):
    """Sorts the lot that expires first, and then the oldest, to the front."""
    if not code:
        return (NEVER, "")
    lot = get(depot, code)
    return (lot["expires"] or NEVER, lot["received"])


def remaining(depot, lot):
    return sum(quantity for _, code, quantity in ledger.holdings(depot, lot["sku"]) if code == lot["code"])
