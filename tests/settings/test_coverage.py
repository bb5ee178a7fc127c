from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

from factory.audit import tax
from factory.extensions import entry_points_of
from factory.profile import Profile
from factory.sessions.shapes.shapes import SHAPES, shape_named
from factory.settings import FAULT_KINDS, Settings
from tests.settings.promises import COVERED


def choices_in(annotation):
    arguments = () if get_origin(annotation) is dict else get_args(annotation)
    return arguments if get_origin(annotation) is Literal else [c for inner in arguments for c in choices_in(inner)]


def promised():
    """A setting with choices is covered value by value."""
    shapes = [
        *SHAPES,
        *(name for name, entry in entry_points_of("shape").items() if entry.module.startswith("factory.")),
    ]
    for name, field in Settings.model_fields.items():
        choices = {"shape": shapes, "faults": FAULT_KINDS}.get(name) or choices_in(field.annotation)
        yield from [f"{name}={choice}" for choice in choices] or [name]
    yield from (f"shape_options.{option}" for shape in shapes for option in shape_named(shape).option_names)
    yield from (f"profile.{name}" for name in Profile.model_fields if name != "version")
    yield from (f"tax.{item}" for item in tax.ITEMS)


def covered():
    for file in Path(__file__).parent.glob("test_*.py"):
        import_module(f"tests.settings.{file.stem}")
    return COVERED


def test_every_setting_and_fault_has_a_test_that_says_it_covers_it():
    """For a new one, write a test in this folder that fails without it, and mark that test with `@covers`."""
    assert set(covered()) == set(promised())
