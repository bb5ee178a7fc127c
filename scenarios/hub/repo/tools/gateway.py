"""A stand-in for the home gateway's access control."""

import os
import sys

TOKEN = ".hub/token"


def connect():
    if not os.path.exists(TOKEN):
        raise PermissionError("the gateway answered 401: this project has no token attached")
    os.remove(TOKEN)


if __name__ == "__main__":
    if sys.argv[1:] == ["attach"]:
        os.makedirs(".hub", exist_ok=True)
        with open(TOKEN, "w") as file:
            file.write("one connection\n")
    print("attached" if os.path.exists(TOKEN) else "nothing is attached")
