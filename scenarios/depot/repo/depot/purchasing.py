"""Purchase orders: draft, sent, partial, received, or cancelled before anything came."""

from depot import audit, dates, money, suppliers, units
from depot.context import require_status
from depot.errors import Invalid, NotFound, WrongState
from depot.log import Logger

log = Logger("depot.purchasing")

STATUSES = ("draft", "sent", "partial", "received", "cancelled")
# Those in which goods are still to come.
AWAITED = ("sent", "partial")


def get(depot, number):
    return depot.find("purchases", number)


def create(depot, supplier_code):
    supplier = suppliers.get(depot, supplier_code)
    record = {"supplier": supplier["code"], "status": "draft", "lines": [], "sent": None, "expected": None}
    purchase = depot.file("purchases", "PO", record)
    audit.record(depot, "po.new", purchase["number"], supplier["code"])
    return purchase


def add_line(depot, purchase, part, quantity, cost=None):
    """Suppliers do not split packs. A part that is on the order already has its line raised."""
    require_status(purchase, "draft")
    if quantity % part["pack"]:
        covering = units.whole_packs(quantity, part["pack"])
        raise Invalid(f"{part['sku']} comes in packs of {part['pack']}; {covering} would cover it")
    line = next((line for line in purchase["lines"] if line["sku"] == part["sku"]), None)
    if line is None:
        usual = suppliers.cost_of(suppliers.get(depot, purchase["supplier"]), part)
        line = {"sku": part["sku"], "quantity": 0, "received": 0, "cost": usual}
        purchase["lines"].append(line)
    line["quantity"] += quantity
    if cost is not None:
        line["cost"] = cost
    audit.record(depot, "po.add", purchase["number"], f"{quantity} of {part['sku']}")
    return line


def remove_line(depot, purchase, part):
    require_status(purchase, "draft")
    purchase["lines"].remove(line_for(purchase, part["sku"]))
    audit.record(depot, "po.remove", purchase["number"], part["sku"])


def line_for(purchase, sku):
    for line in purchase["lines"]:
        if line["sku"] == sku:
            return line
    raise NotFound(f"{purchase['number']} has no line for {sku}")


def total(purchase):
    return sum(line["quantity"] * line["cost"] for line in purchase["lines"])


def send(depot, purchase):
    require_status(purchase, "draft")
    if not purchase["lines"]:
        raise WrongState(f"{purchase['number']} has no lines")
    supplier = suppliers.get(depot, purchase["supplier"])
    if not supplier["email"]:
        log.warning(f"{supplier['code']} has no mail address, so {purchase['number']} has to go by post")
    purchase["status"] = "sent"
    purchase["sent"] = depot.today
    purchase["expected"] = dates.add_working_days(depot, depot.today, supplier["lead"])
    audit.record(depot, "po.send", purchase["number"], money.show(total(purchase)))


def postpone(depot, purchase, day):
    """The supplier has named another date."""
    require_status(purchase, *AWAITED)
    if day < depot.today:
        raise Invalid(f"{day} has passed")
    if not dates.is_working_day(depot, day):
        raise Invalid(f"the depot is shut on {day}")
    audit.update(depot, "po.expect", purchase["number"], purchase, {"expected": day})


def cancel(depot, purchase):
    require_status(purchase, "draft", "sent")
    purchase["status"] = "cancelled"
    audit.record(depot, "po.cancel", purchase["number"])


def outstanding(line):
    return max(line["quantity"] - line["received"], 0)


def awaited(depot):
    return [purchase for purchase in depot.rows("purchases") if purchase["status"] in AWAITED]


def on_order(depot, sku):
    """What suppliers still owe of a part. Drafts do not count."""
    lines = (line for purchase in awaited(depot) for line in purchase["lines"])
    return sum(outstanding(line) for line in lines if line["sku"] == sku)
