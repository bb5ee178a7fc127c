"""Compiles the tariff."""

import os

os.makedirs(".shop", exist_ok=True)
with open(".shop/prices", "w") as file:
    file.write("tariff\n")
