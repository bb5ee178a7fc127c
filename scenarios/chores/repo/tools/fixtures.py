"""Lists or unpacks the sample data. A test run uses it up."""

import os
import sys

if sys.argv[1:] == ["unpack"]:
    os.makedirs(".fixtures", exist_ok=True)
    with open(".fixtures/rota.txt", "w") as file:
        file.write("mon dishes\nsat garden\n")
print("rota")
