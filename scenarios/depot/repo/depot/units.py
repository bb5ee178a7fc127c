"""Units of sale, packs and weights. Quantities are whole numbers of a part's own unit."""

from depot import fields
from depot.errors import Invalid

UNITS = {
    "each": "single items",
    "pair": "matched pairs",
    "set": "boxed sets",
    "metre": "cut lengths",
    "litre": "fluids",
}


def unit(text):
    return fields.choice(text, UNITS, "unit")


def quantity(text, part):
    """A quantity as typed: 24 is twenty-four units, and 2p is two of the part's packs."""
    if text.lower().endswith("p"):
        return fields.positive(text[:-1], "number of packs") * part["pack"]
    return fields.positive(text, "quantity")


def whole_packs(count, pack):
    """The smallest quantity in whole packs that covers `count`."""
    return -(-count // pack) * pack


def describe(count, part):
    """A quantity as a picker would count it: 2 x 50 + 3."""
    packs, loose = divmod(count, part["pack"])
    if part["pack"] == 1 or not packs:
        return str(count)
    text = f"{packs} x {part['pack']}"
    return f"{text} + {loose}" if loose else text


def parse_weight(text):
    """Grams from text such as 250g or 1.5kg."""
    lowered = text.strip().lower()
    if lowered.endswith("kg"):
        whole, _, fraction = lowered[:-2].partition(".")
        if len(fraction) > 3:
            raise Invalid(f"weight is finer than a gram: {text}")
        return fields.whole(whole + fraction.ljust(3, "0"), "weight")
    if lowered.endswith("g"):
        return fields.whole(lowered[:-1], "weight")
    raise Invalid(f"weight must end in g or kg, not {text!r}")


def show_weight(grams):
    if grams < 1000:
        return f"{grams}g"
    kilos, rest = divmod(grams, 1000)
    return f"{kilos}.{rest:03d}".rstrip("0").removesuffix(".") + "kg"


def started_kilos(grams):
    """Carriers charge for each kilogram that is begun."""
    return -(-grams // 1000)
