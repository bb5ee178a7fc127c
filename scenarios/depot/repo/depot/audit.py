"""The trail of who changed what.

Every change to a record writes one entry. Its action is the words of the command joined by a dot, such as
`order.confirm`, and its subject is the key of the record.
"""


def record(depot, action, subject, detail=""):
    trail = depot.table("audit")
    trail.append(
        {
            "serial": len(trail) + 1,
            "date": depot.today,
            "user": depot.user,
            "action": action,
            "subject": subject,
            "detail": detail,
        }
    )


def update(depot, action, subject, target, values):
    """Sets fields of a record, and notes those that really changed. Returns their names."""
    changed = [name for name, value in values.items() if target.get(name) != value]
    if changed:
        detail = ", ".join(f"{name}: {target.get(name)} -> {values[name]}" for name in changed)
        target.update(values)
        record(depot, action, subject, detail)
    return changed


def entries(depot, period, subject=None, action=None):
    """Oldest first. The action `order` stands for all of `order.new`, `order.add` and so on."""
    found = []
    for entry in depot.table("audit"):
        if subject and entry["subject"].upper() != subject.upper():
            continue
        if action and not f"{entry['action']}.".startswith(f"{action.lower()}."):
            continue
        if entry["date"] in period:
            found.append(entry)
    return found
