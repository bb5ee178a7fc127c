import os

if not os.path.exists(".shop/prices"):
    raise RuntimeError("the tariff needs compiling")
if os.path.exists(".shop/till.lock"):
    raise BlockingIOError("the till is locked")
os.replace(".shop/prices", ".shop/till.lock")
