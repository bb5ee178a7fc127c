"""Seals the pricebook."""

import os

os.makedirs(".shop", exist_ok=True)
with open(".shop/prices", "w") as file:
    file.write("pricebook\n")
