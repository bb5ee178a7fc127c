"""Runs commands against the sample depot, in memory."""

import sys
import unittest

from depot.cli.main import dispatch, execute, run_script
from depot.cli.parser import split
from depot.context import Depot
from depot.errors import DepotError
from depot.store import MemoryStore

from tests import SITE_COLUMNS

MONDAY = "2026-03-02"


def _sample():
    store = MemoryStore()
    with open("data/sample.depot") as file:
        run_script(Depot(store, MONDAY), "data/sample.depot", file.read())
    for table, column in SITE_COLUMNS:
        for record in store.data[table].values():
            record[column] = None
    store.data["audit"].clear()
    return store.snapshot()


SAMPLE = _sample()
STEPS = ("order confirm", "order allocate", "pick done", "ship order", "invoice new")


class DepotTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.depot = Depot(MemoryStore(), MONDAY)
        self.depot.store.restore(SAMPLE)
        self.session = []

    def run(self, result=None):
        """A test that fails is followed by what it typed, and the state that it left."""
        before = result and len(result.failures) + len(result.errors)
        outcome = super().run(result)
        if result and len(result.failures) + len(result.errors) > before:
            self._show_session()
        return outcome

    def on(self, day):
        self.depot.today = day

    def do(self, *commands):
        """The lines that the last of the commands prints."""
        for command in commands:
            self.session.append((command, lines := []))
            lines += dispatch(self.depot, split(command))
        return lines

    def refusal(self, command):
        """The code that a command is refused with, or None if it is not."""
        self.session.append((command, lines := []))
        try:
            lines += execute(self.depot, split(command))
        except DepotError as refusal:
            lines.append(refusal.line())
            return refusal.code
        return None

    def rows(self, command):
        """The rows of the table that a command prints last, with single spaces between the cells."""
        lines = self.do(command)
        start = len(lines) - lines[::-1].index("") if "" in lines else 0
        return [" ".join(line.split()) for line in lines[start + 2 :] if not line.startswith("--")]

    def column(self, command, heading):
        """The cells under one heading of the table that a command prints, without its footer."""
        headings, *rest = ([cell.strip() for cell in line.split("  ") if cell.strip()] for line in self.do(command))
        cells = []
        for row in rest[1:]:
            if row[0].startswith("--"):
                break
            cells.append(row[headings.index(heading)])
        return cells

    def field(self, command, label):
        """The value on a `Label: value` line, or None."""
        return next((line.partition(": ")[2] for line in self.do(command) if line.startswith(f"{label}: ")), None)

    def actions(self, subject):
        return [entry["action"] for entry in self.depot.table("audit") if entry["subject"] == subject]

    def order(self, customer, *lines, until=None):
        """Makes an order with lines such as "BOLT 50", and takes it through STEPS as far as `until`."""
        number = self.do(f"order new {customer}")[0].split()[0]
        for line in lines:
            self.do(f"order add {number} {line}")
        for step in STEPS[: STEPS.index(until) + 1] if until else ():
            self.do(f"{step} {number}")
        return number

    def sale(self, customer, *lines):
        return self.order(customer, *lines, until="invoice new")

    def purchase(self, supplier, *lines):
        """Makes a purchase order and sends it."""
        number = self.do(f"po new {supplier}")[0].split()[0]
        self.do(*(f"po add {number} {line}" for line in lines), f"po send {number}")
        return number

    def _show_session(self):
        shown = [f"captured session, ending on {self.depot.today}"]
        for command, lines in self.session[-8:]:
            shown += [f"$ depot {command}", *lines[:8]]
        shown += ["the parts at the end", *dispatch(self.depot, ["part", "list"])]
        sys.stderr.write("\n" + "".join(f"  | {line}\n" for line in shown))
