"""Sales tax. It is worked out once for each tax code on a document, and never line by line."""

from depot import audit, fields, money
from depot.errors import Invalid

# Carriage is taxed at the standard rate, whatever is carried.
CARRIAGE_CODE = "STD"


def rate_on(depot, code, day):
    rates = [rate for start, rate in depot.find("tax_codes", code)["rates"] if start <= day]
    if not rates:
        raise Invalid(f"the tax code {code} has no rate on {day}")
    return rates[-1]


def set_rate(depot, code, rate, start):
    """Makes the code if it is new. The past stays as it was invoiced."""
    code = fields.code(code, "tax code")
    if start < depot.today:
        raise Invalid("a rate cannot start in the past")
    record = depot.table("tax_codes").setdefault(code, {"code": code, "rates": []})
    others = [pair for pair in record["rates"] if pair[0] != start]
    record["rates"] = sorted([*others, [start, rate]])
    audit.record(depot, "tax.set", code, f"{money.show_rate(rate)} from {start}")
    return record


def breakdown(depot, customer, amounts, day):
    """From (tax code, net) pairs, a band for each code: its rate, net and tax."""
    nets = {}
    for code, net in amounts:
        nets[code] = nets.get(code, 0) + net
    bands = []
    for code in sorted(nets):
        rate = 0 if customer["exempt"] else rate_on(depot, code, day)
        bands.append({"code": code, "rate": rate, "net": nets[code], "tax": money.percent(nets[code], rate)})
    return bands


def totals(bands):
    """The fields that an invoice and a credit note have in common."""
    net = sum(band["net"] for band in bands)
    tax = sum(band["tax"] for band in bands)
    return {"bands": bands, "net": net, "tax": tax, "total": net + tax}
