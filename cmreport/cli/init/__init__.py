"""Generates a config from a data file, for `init` and for a build without a config."""

from cmreport.cli.init.generator import generate_config, load_data_config
from cmreport.cli.init.settings import InitOptions

__all__ = ["InitOptions", "generate_config", "load_data_config"]
