"""Writing a file that is rewritten many times in a run."""

import os
from pathlib import Path


def overwrite(file: Path | str, content: bytes) -> None:
    """Cuts the file to length afterwards. Emptying it first makes ext4 flush it, at ten times the cost."""
    with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as opened:
        opened.write(content)
        opened.truncate()
