import os

if not os.path.exists(".fixtures/rota.txt"):
    raise FileNotFoundError("the sample rota has not been unpacked")
os.remove(".fixtures/rota.txt")
