"""Plain-text tables and forms. Every list that a command prints goes through `table`."""

GAP = "  "
NOTHING = "(none)"
BLANK = "-"


def table(headings, rows, footer=None):
    """A heading line, a rule and a line for each row. A heading that starts with > is aligned to the right."""
    if not rows:
        return [NOTHING]
    to_right = [heading.startswith(">") for heading in headings]
    titles = [heading.removeprefix(">") for heading in headings]
    body = [[cell(value) for value in row] for row in rows]
    last = [[str(value) for value in footer]] if footer else []
    widths = [max(map(len, column)) for column in zip(titles, *body, *last, strict=True)]

    def line(cells):
        columns = zip(cells, widths, to_right, strict=True)
        return GAP.join([text.rjust(width) if right else text.ljust(width) for text, width, right in columns]).rstrip()

    rule = GAP.join(["-" * width for width in widths])
    lines = [line(titles), rule, *map(line, body)]
    if footer:
        lines += [rule, line(last[0])]
    return lines


def cell(value):
    """No cell is left empty, so that a line can be split on its gaps."""
    if value is None or value == "":
        return BLANK
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def form(pairs):
    """A `Label: value` line for each pair. Pairs with nothing to say are left out."""
    return [f"{label}: {cell(value)}" for label, value in pairs if value is not None and value != ""]


def title(text):
    return [text, "=" * len(text)]


def blocks(*groups):
    """Groups of lines, with an empty line between each two."""
    lines = []
    for group in groups:
        if lines and group:
            lines.append("")
        lines += group
    return lines


def plural(count, noun):
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
