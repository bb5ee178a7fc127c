import datetime
from collections import Counter, namedtuple

Sale = namedtuple("Sale", "day item count cents")


def read(lines):
    rows = (line.strip().split(",") for line in lines if line.strip())
    return [Sale(datetime.date.fromisoformat(day), item, int(count), int(cents)) for day, item, count, cents in rows]


def totals(sales, by, of):
    """The sum of one field for each value of another."""
    sums = Counter()
    for sale in sales:
        sums[getattr(sale, by)] += getattr(sale, of)
    return sums
