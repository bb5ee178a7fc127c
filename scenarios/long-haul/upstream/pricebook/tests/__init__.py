import os


def is_sealed():
    with open(".shop/prices") as file:
        return file.read() == "pricebook\n"


if not (os.path.exists(".shop/prices") and is_sealed()):
    raise LookupError("the pricebook is unsealed")
if os.path.exists(".shop/till.lock"):
    raise BlockingIOError("the till is locked")
os.replace(".shop/prices", ".shop/till.lock")
