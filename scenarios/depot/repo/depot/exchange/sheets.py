"""Reads and writes CSV text."""

import csv
import io

from depot.errors import Invalid


def read(text, required):
    """(line number, {heading: cell}) for each row. Empty cells and empty rows are left out."""
    first_line = text.partition("\n")[0]
    # Spreadsheets in much of Europe save with semicolons.
    delimiter = ";" if first_line.count(";") > first_line.count(",") else ","
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    headings = [heading.strip().lower() for heading in next(reader, [])]
    for name in required:
        if name not in headings:
            raise Invalid(f"there is no column {name!r}")
    if len(set(headings)) < len(headings):
        raise Invalid("two columns have the same heading")
    rows = []
    for cells in reader:
        if len(cells) > len(headings):
            raise Invalid(f"line {reader.line_num} has more cells than there are headings")
        row = {name: cell.strip() for name, cell in zip(headings, cells, strict=False) if cell.strip()}
        if not row:
            continue
        for name in required:
            if name not in row:
                raise Invalid(f"line {reader.line_num} has no {name}")
        rows.append((reader.line_num, row))
    return rows


def write(headings, rows):
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(headings)
    for row in rows:
        writer.writerow([_cell(value) for value in row])
    return output.getvalue()


def _cell(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else value
