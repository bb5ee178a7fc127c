"""The tables of a data file, and how a file from an older release is brought up to date."""

from depot.errors import StorageProblem
from depot.log import Logger

log = Logger("depot.schema")

CURRENT = 4

# Each keyed table, and what one of its records is called in a message.
TABLES = {
    "parts": "part",
    "locations": "location",
    "lots": "lot",
    "suppliers": "supplier",
    "purchases": "purchase order",
    "receipts": "goods receipt",
    "customers": "customer",
    "price_lists": "price list",
    "promotions": "promotion",
    "tax_codes": "tax code",
    "carriers": "carrier",
    "orders": "order",
    "shipments": "shipment",
    "invoices": "invoice",
    "payments": "payment",
    "returns": "return",
    "credits": "credit note",
    "counts": "count",
    "holidays": "holiday",
}
# Plain mappings, and lists that are only ever added to.
MAPPINGS = ("settings", "sequences", "balances")
JOURNALS = ("movements", "audit")


def empty():
    """A new depot, with the locations and tax codes that the program itself relies on."""
    data = complete({"version": CURRENT})
    for code, kind in (("DOCK", "dock"), ("STAGE", "staging"), ("QUAR", "quarantine")):
        data["locations"][code] = {"code": code, "kind": kind, "walk": 0, "counted": None}
    for code, rate in (("STD", 2000), ("LOW", 500), ("ZERO", 0)):
        data["tax_codes"][code] = {"code": code, "rates": [["2000-01-01", rate]]}
    return data


def complete(data):
    """Adds the tables that a file lacks, so a new table needs no upgrade step."""
    for name in (*TABLES, *MAPPINGS):
        data.setdefault(name, {})
    for name in JOURNALS:
        data.setdefault(name, [])
    return data


def upgraded(data):
    version = data.get("version", 1)
    if version > CURRENT:
        raise StorageProblem(f"the data file is in format {version}, and this release reads up to {CURRENT}")
    complete(data)
    while version < CURRENT:
        STEPS[version](data)
        version += 1
        log.info(f"upgraded the data file to format {version}")
    data["version"] = version
    return data


def _add_packs(data):
    for part in data["parts"].values():
        part.setdefault("pack", 1)


def _discounts_to_basis_points(data):
    for customer in data["customers"].values():
        customer["discount"] = customer.pop("discount_percent", 0) * 100


def _date_the_tax_rates(data):
    for code in data["tax_codes"].values():
        if "rate" in code:
            code["rates"] = [["2000-01-01", code.pop("rate")]]


# By the format that each step starts from.
STEPS = {
    1: _add_packs,
    2: _discounts_to_basis_points,
    3: _date_the_tax_rates,
}
