import os

if not os.path.exists("phrasebook.txt"):
    raise RuntimeError("the phrasebook has not been compiled")
os.remove("phrasebook.txt")
