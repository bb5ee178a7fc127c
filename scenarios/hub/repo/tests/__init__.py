from tools import catalogue

if not catalogue.is_fresh():
    raise RuntimeError("the command catalogue is missing or outdated")
