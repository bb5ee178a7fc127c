"""Fits the words of a command line to a command's usage.

A usage such as `ORDER SKU [QTY] --price= --force` has two required words, an optional one, an option with a value
and a flag. Each becomes a keyword argument of the handler, in lower case. What is not given is not passed.
"""

from depot.errors import Usage


class Signature:
    def __init__(self, usage):
        self.required = []
        self.optional = []
        self.options = []
        self.flags = []
        for token in usage.split():
            if token.endswith("="):
                self.options.append(token[2:-1])
            elif token.startswith("--"):
                self.flags.append(token[2:])
            elif token.startswith("["):
                self.optional.append(token[1:-1].lower())
            else:
                self.required.append(token.lower())

    def bind(self, words):
        """Options may stand anywhere, as `--name value` or `--name=value`. After `--`, nothing is an option."""
        arguments = {}
        positional = []
        rest = iter(words)
        for word in rest:
            if word == "--":
                positional += rest
            elif word.startswith("--"):
                name, value = self._option(word, rest)
                if name in arguments:
                    raise Usage(f"--{name} is given twice")
                arguments[name] = value
            else:
                positional.append(word)
        names = self.required + self.optional
        if len(positional) < len(self.required):
            raise Usage(f"{names[len(positional)].upper()} is missing")
        if len(positional) > len(names):
            raise Usage(f"{positional[len(names)]!r} is one word too many; quote text that has spaces")
        arguments.update(zip(names, positional, strict=False))
        return {name.replace("-", "_"): value for name, value in arguments.items()}

    def shown(self):
        words = [name.upper() for name in self.required]
        words += [f"[{name.upper()}]" for name in self.optional]
        words += [f"[--{name} {name.upper()}]" for name in self.options]
        words += [f"[--{name}]" for name in self.flags]
        return " ".join(words)

    def _option(self, word, rest):
        name, equals, value = word[2:].partition("=")
        if name in self.flags:
            if equals:
                raise Usage(f"--{name} takes no value")
            return name, True
        if name not in self.options:
            raise Usage(f"there is no option --{name} here")
        if not equals:
            value = next(rest, None)
        if value is None:
            raise Usage(f"--{name} needs a value")
        return name, value


def split(line):
    """The words of a line of a script. Double quotes keep spaces together."""
    pieces = line.split('"')
    if len(pieces) % 2 == 0:
        raise Usage("a quote is not closed")
    words = []
    for index, piece in enumerate(pieces):
        words += [piece] if index % 2 else piece.split()
    return words
