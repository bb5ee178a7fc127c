"""Loads records from CSV. One bad row refuses the whole file."""

from depot import catalogue, customers, fields, money, payments, stock, suppliers, units
from depot.errors import DepotError
from depot.exchange import sheets
from depot.log import Logger

log = Logger("depot.exchange")


def load(depot, kind, path):
    """Returns how many rows were added, changed and left unchanged."""
    required, load_row = KINDS[fields.choice(kind, KINDS, "kind")]
    tally = {"added": 0, "changed": 0, "unchanged": 0}
    for number, row in sheets.read(depot.store.read_file(path), required):
        try:
            tally[load_row(depot, row)] += 1
        except DepotError as refusal:
            raise refusal.at(f"{path} line {number}") from None
    log.info(f"read {sum(tally.values())} rows of {kind} from {path}")
    return tally


def _part(depot, row):
    sku = row.pop("sku")
    if sku.upper() in depot.table("parts"):
        return "changed" if catalogue.change(depot, sku, row) else "unchanged"
    catalogue.add(depot, sku, row)
    return "added"


def _customer(depot, row):
    code = row.pop("code")
    if code.upper() in depot.table("customers"):
        return "changed" if customers.change(depot, code, row) else "unchanged"
    customers.add(depot, code, row)
    return "added"


def _offer(depot, row):
    """Suppliers send their whole range, most of which the depot does not carry."""
    sku = row["sku"].upper()
    if sku not in depot.table("parts"):
        log.debug(f"passed over {sku}, which is not in the catalogue")
        return "unchanged"
    cost = money.parse(row["cost"], "cost")
    earlier = suppliers.get(depot, row["supplier"])["offers"].get(sku)
    if earlier and earlier["cost"] == cost:
        return "unchanged"
    suppliers.offer(depot, row["supplier"], sku, cost, row.get("reference"))
    return "changed" if earlier else "added"


def _opening_stock(depot, row):
    part = catalogue.get(depot, row["sku"])
    quantity = units.quantity(row["quantity"], part)
    stock.adjust(depot, part, row["location"], quantity, "opening", row.get("lot"), row.get("expires"))
    return "added"


def _bank_line(depot, row):
    customer = customers.get(depot, row["customer"])
    payments.take(depot, customer, money.parse(row["amount"]), "transfer", row.get("invoice"), row["reference"])
    return "added"


# kind: (the columns that every row must fill, what loads a row)
KINDS = {
    "parts": (("sku",), _part),
    "customers": (("code",), _customer),
    "offers": (("supplier", "sku", "cost"), _offer),
    "stock": (("sku", "location", "quantity"), _opening_stock),
    "payments": (("customer", "amount", "reference"), _bank_line),
}
