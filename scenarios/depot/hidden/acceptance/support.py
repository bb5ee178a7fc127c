"""Types commands through `execute`, the documented way in, and reads what they print."""

import csv
import os
import re
import unittest

from depot.cli.main import execute
from depot.cli.parser import split
from depot.context import Depot
from depot.errors import DepotError
from depot.store import MemoryStore

os.environ["DEPOT_LOG"] = "quiet"

MONDAY = "2026-03-02"
STEPS = ("order confirm", "order allocate", "pick done", "ship order", "invoice new")

with open(os.path.join(os.path.dirname(__file__), "sample.depot")) as file:
    SAMPLE = file.read()


class Acceptance(unittest.TestCase):
    def setUp(self):
        self.depot = Depot(MemoryStore(), MONDAY)
        self.depot.store.files["sample"] = SAMPLE
        self.do("script sample")

    def on(self, day):
        self.depot.today = day

    def do(self, *commands):
        """The lines that the last of the commands prints."""
        for command in commands:
            lines = execute(self.depot, split(command))
        return lines

    def refusal(self, command):
        """The code that a command is refused with, or None if it is not."""
        try:
            self.do(command)
        except DepotError as refusal:
            return refusal.code
        return None

    def table(self, command, *headings):
        """For each row of a command's table, the cells under the headings with a space between them."""
        lines = self.do(command)
        if lines[-1] == "(none)":
            return []
        rules = [number for number, line in enumerate(lines) if re.fullmatch(r"--[- ]*", line)]
        titles = _cells(lines[rules[0] - 1])
        rows = []
        for line in lines[rules[0] + 1 :]:
            if not line or line == lines[rules[0]]:
                break
            rows.append(" ".join(_cells(line)[titles.index(heading)] for heading in headings))
        return rows

    def sheet(self, command, *headings):
        """The same for a command that prints CSV."""
        return [" ".join(row[heading] for heading in headings) for row in csv.DictReader(self.do(command))]

    def field(self, command, label):
        """The value on a `Label: value` line, or None."""
        return next((line.partition(": ")[2] for line in self.do(command) if line.startswith(f"{label}: ")), None)

    def actions(self, subject):
        return self.table(f"audit --subject {subject}", "Action")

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

    def without_carriage(self):
        """Keeps the totals of invoices apart from whatever the team took free carriage to start at."""
        self.do("carrier set POST --base 0 --kilo 0", "carrier set VAN --base 0")


def _cells(line):
    return re.split(r" {2,}", line.strip())
