"""Turns what was typed into the values that records hold."""

from depot.errors import Invalid

MAX_CODE = 20
MAX_TEXT = 80


def code(text, what="code"):
    """A key such as a SKU. Keys are typed in any case and stored in capitals."""
    key = text.strip().upper()
    bare = key.replace("-", "")
    if not (bare.isascii() and bare.isalnum()) or key.startswith("-"):
        raise Invalid(f"{what} must be letters, digits and hyphens, not {text!r}")
    if len(key) > MAX_CODE:
        raise Invalid(f"{what} is longer than {MAX_CODE} characters")
    return key


def text(value, what="name"):
    """One line of text, with single spaces, since two spaces separate a table's columns."""
    cleaned = " ".join(value.split())
    if not cleaned:
        raise Invalid(f"{what} cannot be empty")
    if len(cleaned) > MAX_TEXT:
        raise Invalid(f"{what} is longer than {MAX_TEXT} characters")
    return cleaned


def whole(value, what="number"):
    """Zero or more."""
    digits = value.strip()
    if not (digits.isascii() and digits.isdigit()):
        raise Invalid(f"{what} must be a whole number, not {value!r}")
    return int(digits)


def positive(value, what="number"):
    number = whole(value, what)
    if not number:
        raise Invalid(f"{what} must be at least 1")
    return number


def signed(value, what="change"):
    """A change up or down, such as +3 or -2."""
    if value.startswith("-"):
        return -positive(value[1:], what)
    return positive(value.removeprefix("+"), what)


def choice(value, allowed, what):
    word = value.strip().lower()
    if word not in allowed:
        raise Invalid(f"{what} must be one of {', '.join(allowed)}, not {value!r}")
    return word


def yes_or_no(value, what):
    return choice(value, ("yes", "no"), what) == "yes"


def email(value):
    address = value.strip().lower()
    name, _, host = address.partition("@")
    if not name or "." not in host or "@" in host or " " in address:
        raise Invalid(f"{value!r} is not a mail address")
    return address


def parsed(given, parsers):
    """Applies each field's parser to the text given for it."""
    values = {}
    for name, value in given.items():
        if name not in parsers:
            raise Invalid(f"there is no field {name!r}; there are {', '.join(parsers)}")
        values[name] = parsers[name](value)
    return values
