"""The handlers. Each takes the depot and the text that was typed, and returns lines. The rules are elsewhere."""


def changed(key, names):
    """What every `set` command says."""
    return [f"{key} changed: {', '.join(names)}" if names else f"{key} unchanged"]
