"""What every function that reads or changes records is handed first."""

from depot.errors import Duplicate, NotFound, WrongState
from depot.schema import TABLES


class Depot:
    """The records, the business date and who is at the keyboard."""

    def __init__(self, store, today, user="office"):
        self.store = store
        self.today = today
        self.user = user

    def table(self, name):
        return self.store.data[name]

    def rows(self, name):
        """A keyed table's records, in the order of their keys."""
        table = self.store.data[name]
        return [table[key] for key in sorted(table)]

    def find(self, name, key):
        """The record with a key that may have been typed in any case."""
        record = self.store.data[name].get(key.strip().upper())
        if record is None:
            raise NotFound(f"no {TABLES[name]} {key}")
        return record

    def insert(self, name, key, record):
        table = self.store.data[name]
        if key in table:
            raise Duplicate(f"{TABLES[name]} {key} exists already")
        table[key] = record
        return record

    def file(self, name, prefix, record):
        """Gives a document the next number of its series, such as SO-0007, and today's date, and stores it."""
        sequences = self.table("sequences")
        sequences[prefix] = sequences.get(prefix, 0) + 1
        number = f"{prefix}-{sequences[prefix]:04d}"
        return self.insert(name, number, {"number": number, "date": self.today, **record})


def require_status(document, *allowed):
    """Refuses a document that is in none of the statuses."""
    if document["status"] not in allowed:
        raise WrongState(f"{document['number']} is {document['status']}, not {' or '.join(allowed)}")
