"""Where the records are kept: one JSON file, or memory for tests and dry runs."""

import marshal
import os

from depot import schema
from depot.errors import StorageProblem


class MemoryStore:
    """Holds the records, and any files that commands read or write, in memory."""

    def __init__(self, data=None):
        self.data = schema.empty() if data is None else schema.upgraded(data)
        self.files = {}

    def snapshot(self):
        """An opaque copy of the records, for `restore`."""
        return marshal.dumps(self.data)

    def restore(self, snapshot):
        self.data = marshal.loads(snapshot)

    def commit(self):
        """Called after each command that changed something."""

    def read_file(self, path):
        if path not in self.files:
            raise StorageProblem(f"cannot read {path}: no such file")
        return self.files[path]

    def write_file(self, path, text):
        self.files[path] = text


class FileStore(MemoryStore):
    """Reads the whole file at the start, and replaces it whole, so a crash cannot leave half of one."""

    def __init__(self, path):
        self.path = path
        super().__init__(self._load() if os.path.exists(path) else None)

    def commit(self):
        import json

        draft = f"{self.path}.new"
        self.write_file(draft, json.dumps(self.data, indent=1, sort_keys=True) + "\n")
        os.replace(draft, self.path)

    def read_file(self, path):
        try:
            with open(path, encoding="utf-8-sig") as file:
                return file.read()
        except OSError as problem:
            raise StorageProblem(f"cannot read {path}: {problem.strerror}") from None
        except UnicodeDecodeError:
            raise StorageProblem(f"cannot read {path}: it is not UTF-8") from None

    def write_file(self, path, text):
        try:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        except OSError as problem:
            raise StorageProblem(f"cannot write {path}: {problem.strerror}") from None

    def _load(self):
        import json

        try:
            data = json.loads(self.read_file(self.path))
        except ValueError:
            data = None
        if not isinstance(data, dict):
            raise StorageProblem(f"{self.path} is not a depot data file")
        return data
