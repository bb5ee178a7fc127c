"""Lets pygit2 be imported on a machine that has no CA certificates. It is never asked to reach a network."""

import os
import ssl
from importlib import import_module
from pathlib import Path


def import_pygit2_if_it_would_fail() -> None:
    """pygit2 hands libgit2 the places of the certificates as it is imported, and libgit2 refuses to be given none."""
    places = ssl.get_default_verify_paths()
    if places.cafile or places.capath:
        return
    # Only for the import: a client of a model must not take this folder for its certificates.
    name = places.openssl_capath_env
    before, os.environ[name] = os.environ.get(name), str(Path(__file__).parent)
    try:
        import_module("pygit2")
    finally:
        del os.environ[name]
        os.environ.update({} if before is None else {name: before})
