"""Shows or releases the practice till's lock."""

import os
import sys

LOCK = ".shop/till.lock"

if sys.argv[1:] == ["release"] and os.path.exists(LOCK):
    os.remove(LOCK)
print("locked" if os.path.exists(LOCK) else "free")
