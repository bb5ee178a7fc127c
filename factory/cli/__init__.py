"""Thin commands over the other packages. Each module has `add_arguments` and `main`."""
