"""Loads YAML into a validated, immutable config."""

lazy from cmreport.config.loader import ConfigFile, load_config, parse_config
lazy from cmreport.config.models import Config, Gate, InputConfig, Period, Segment, Source

__all__ = ["Config", "ConfigFile", "Gate", "InputConfig", "Period", "Segment", "Source", "load_config", "parse_config"]
