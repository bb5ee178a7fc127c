"""Amounts are integer cents, and rates are integer basis points (1250 is 12.5%).

`share` is the only place where an amount is rounded.
"""

from depot.errors import Invalid

WHOLE = 10_000


def share(cents, numerator, denominator):
    """cents * numerator / denominator, to the nearest cent. Halves go away from zero."""
    product = cents * numerator
    quotient, remainder = divmod(abs(product), denominator)
    if 2 * remainder >= denominator:
        quotient += 1
    return quotient if product >= 0 else -quotient


def percent(cents, rate):
    """The part of an amount that a rate in basis points stands for."""
    return share(cents, rate, WHOLE)


def less(cents, rate):
    """An amount after a discount."""
    return cents - percent(cents, rate)


def rate_of(part, whole):
    """One number as a rate of another. Of nothing, it is 0."""
    return share(WHOLE, part, whole) if whole > 0 else 0


def parse(text, what="amount"):
    """Cents from text such as 12, 12.5 or 1,250.00. No amount that is typed in is negative."""
    return _hundredths(text.replace(",", ""), what)


def parse_rate(text, what="rate"):
    """Basis points from text such as 12.5 or 12.5%."""
    rate = _hundredths(text.removesuffix("%"), what)
    if rate > WHOLE:
        raise Invalid(f"{what} cannot be more than 100%")
    return rate


def show(cents):
    """Two decimals, with no currency sign and no separators, so that it can be read back."""
    whole, fraction = divmod(abs(cents), 100)
    sign = "-" if cents < 0 else ""
    return f"{sign}{whole}.{fraction:02d}"


def show_rate(rate):
    """A percentage with no trailing zeros: 20%, 12.5%."""
    return show(rate).rstrip("0").removesuffix(".") + "%"


def _hundredths(text, what):
    whole, point, fraction = text.strip().partition(".")
    digits = whole + fraction
    if not (whole and digits.isascii() and digits.isdigit()) or (point and not fraction):
        raise Invalid(f"{what} must be a number such as 12.50, not {text!r}")
    if len(fraction) > 2:
        raise Invalid(f"{what} has more than two decimals: {text}")
    return int(whole) * 100 + int(fraction.ljust(2, "0"))
