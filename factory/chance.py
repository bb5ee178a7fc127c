"""Random draws keyed by what is being decided, so that one extra draw shifts no other."""

from hashlib import blake2b


def draw(seed: int, *key: object) -> float:
    """Uniform on [0, 1), and the same for the same seed and key in any process."""
    digest = blake2b("\x1f".join(map(str, (seed, *key))).encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48
