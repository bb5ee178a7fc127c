"""The `import`, `export` and `verify` commands."""

from depot import dates, integrity, layout
from depot.errors import StorageProblem
from depot.exchange import exporting, importing


def load(depot, kind, file):
    tally = importing.load(depot, kind, file)
    return [", ".join(f"{count} {outcome}" for outcome, count in tally.items())]


def dump(depot, kind, file=None, since=None, until=None):
    """With no file, the CSV is the command's output."""
    text = exporting.dump(depot, kind, dates.Period(since, until))
    lines = text.splitlines()
    if file is None:
        return lines
    depot.store.write_file(file, text)
    return [f"{layout.plural(len(lines) - 1, 'row')} written to {file}"]


def verify(depot):
    problems = integrity.problems(depot)
    if problems:
        raise StorageProblem("\n  ".join([f"the records have {layout.plural(len(problems), 'problem')}:", *problems]))
    return ["the records agree"]
