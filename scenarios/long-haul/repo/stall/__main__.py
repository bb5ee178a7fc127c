import importlib
import sys

from stall.sales import read

name, path = sys.argv[1:]
with open(path) as file:
    print(*importlib.import_module(f"stall.reports.{name}").lines(read(file)), sep="\n")
