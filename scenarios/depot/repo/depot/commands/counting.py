"""The `count` commands."""

from depot import catalogue, counts, fields, layout, money


def start(depot, location):
    count = counts.start(depot, location)
    return [f"{count['number']} started with {layout.plural(len(count['lines']), 'line')}"]


def enter(depot, number, sku, found, lot=None):
    count = counts.get(depot, number)
    line = counts.enter(depot, count, catalogue.get(depot, sku), fields.whole(found, "quantity"), lot)
    change = counts.difference(line)
    return [f"{line['sku']} is out by {change:+d}" if change else f"{line['sku']} agrees"]


def show(depot, number, blind=False):
    """A blind sheet does not tell the counter what to find."""
    count = counts.get(depot, number)
    head = layout.form([("Count", count["number"]), ("Location", count["location"]), ("Status", count["status"])])
    if blind:
        rows = [(line["sku"], line["lot"], "______") for line in count["lines"]]
        return layout.blocks(head, layout.table(("SKU", "Lot", "Found"), rows))
    rows = [
        (line["sku"], line["lot"], line["expected"], line["found"], money.show(counts.value_of(depot, line)))
        for line in count["lines"]
    ]
    return layout.blocks(head, layout.table(("SKU", "Lot", ">Expected", ">Found", ">Value"), rows))


def post(depot, number):
    count = counts.get(depot, number)
    value = counts.post(depot, count)
    return [f"{count['number']} posted, difference {money.show(value)}"]


def abandon(depot, number):
    count = counts.get(depot, number)
    counts.abandon(depot, count)
    return [f"{count['number']} abandoned"]
