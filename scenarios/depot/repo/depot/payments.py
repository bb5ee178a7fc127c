"""Money that customers pay in."""

from depot import accounts, audit, customers, fields, invoices, money
from depot.errors import Duplicate, Invalid, WrongState
from depot.log import Logger

log = Logger("depot.payments")

METHODS = ("transfer", "card", "cheque", "cash")


def get(depot, number):
    return depot.find("payments", number)


def take(depot, customer, amount, method="transfer", invoice_number=None, reference=None):
    """Settles the invoice that is named, if one is, and then those that are due first."""
    if not amount:
        raise Invalid("a payment cannot be of nothing")
    if reference:
        reference = fields.text(reference, "reference")
        _require_new(depot, customer, reference)
    record = {
        "customer": customer["code"],
        "total": amount,
        "method": fields.choice(method, METHODS, "method"),
        "reference": reference,
        "applied": [],
        "bounced": None,
    }
    payment = depot.file("payments", "PY", record)
    if invoice_number:
        invoice = invoices.get(depot, invoice_number)
        if invoice["customer"] != customer["code"]:
            raise Invalid(f"{invoice['number']} is not to {customer['code']}")
        accounts.apply(payment, invoice)
    accounts.use_spare_money(depot, customer)
    if left := accounts.spare(payment):
        log.info(f"{money.show(left)} of {payment['number']} stays on the account of {customer['code']}")
    audit.record(depot, "payment.add", payment["number"], f"{money.show(amount)} from {customer['code']}")
    return payment


def bounce(depot, payment):
    """The bank has taken the money back. The invoices are open again, and the customer goes on stop."""
    if payment["bounced"]:
        raise WrongState(f"{payment['number']} bounced on {payment['bounced']}")
    if payment["method"] == "cash":
        raise Invalid("cash cannot bounce")
    customer = customers.get(depot, payment["customer"])
    accounts.unapply(depot, payment)
    payment["bounced"] = depot.today
    accounts.use_spare_money(depot, customer)
    audit.record(depot, "payment.bounce", payment["number"])
    if not customer["stop"]:
        customers.stop(depot, customer, f"{payment['number']} bounced")


def _require_new(depot, customer, reference):
    """The same bank line is easily keyed twice."""
    for other in accounts.documents(depot, "payments", customer):
        if other["reference"] == reference and not other["bounced"]:
            raise Duplicate(f"{reference} was booked as {other['number']}")
