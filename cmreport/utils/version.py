"""The version of cmreport."""

__version__ = "0.4.0"
