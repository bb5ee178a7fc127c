"""The places where stock can be. Only what is in a bin can be sold."""

from depot import audit, fields
from depot.errors import Invalid, WrongState

DOCK = "DOCK"
STAGE = "STAGE"
QUARANTINE = "QUAR"

KINDS = {
    "bin": "shelves that orders are picked from",
    "bulk": "pallets that refill the bins",
    "dock": "goods that have come in and are not put away",
    "staging": "picked goods that wait for a carrier",
    "quarantine": "goods that must not be sold",
}


def get(depot, code):
    return depot.find("locations", code)


def get_bin(depot, code):
    location = get(depot, code)
    if location["kind"] != "bin":
        raise Invalid(f"{location['code']} is not a bin")
    return location


def is_pickable(depot, code):
    return depot.table("locations")[code]["kind"] == "bin"


def add(depot, code, kind="bin", walk=None):
    """`walk` is the place on the pickers' round. By default a new location comes last."""
    code = fields.code(code, "location")
    if walk is None:
        position = 10 + max(location["walk"] for location in depot.table("locations").values())
    else:
        position = fields.whole(walk, "walk")
    record = {"code": code, "kind": fields.choice(kind, KINDS, "kind"), "walk": position, "counted": None}
    depot.insert("locations", code, record)
    audit.record(depot, "location.add", code, record["kind"])
    return record


def remove(depot, code):
    location = get(depot, code)
    code = location["code"]
    if code in (DOCK, STAGE, QUARANTINE):
        raise Invalid(f"{code} is built in")
    if any(code in places for places in depot.table("balances").values()):
        raise WrongState(f"{code} is not empty")
    for part in depot.rows("parts"):
        if part["bin"] == code:
            raise WrongState(f"{code} is the home of {part['sku']}")
    del depot.table("locations")[code]
    audit.record(depot, "location.remove", code)
    return location


def walk_key(depot, code):
    return (depot.table("locations")[code]["walk"], code)


def in_walk_order(depot):
    return sorted(depot.rows("locations"), key=lambda location: location["walk"])
