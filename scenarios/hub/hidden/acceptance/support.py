import contextlib
import io
import json
import os
import tempfile
import unittest
from unittest import mock

from hub.cli import main


class HubTest(unittest.TestCase):
    """Runs the real command line against a data file of its own."""

    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.path = os.path.join(folder, "hub.json")
        settings = {"HUB_FILE": self.path, "HUB_TODAY": "2026-03-04"}
        self.enterContext(mock.patch.dict(os.environ, settings))

    def given(self, **data):
        with open(self.path, "w") as file:
            json.dump(data, file)

    def stored(self):
        with open(self.path) as file:
            return json.load(file)

    def hub(self, *words):
        """The lines that the command prints. Its exit code is left in `self.code`."""
        with contextlib.redirect_stdout(io.StringIO()) as output:
            self.code = main(list(words))
        return output.getvalue().splitlines()
