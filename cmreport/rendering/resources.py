"""The location of the built-in templates and fonts. `importlib.resources` would add 10 ms of imports."""

from importlib import import_module
from pathlib import Path

BUILT_IN_DIRECTORY = Path(*import_module("cmreport_templates").__path__)
