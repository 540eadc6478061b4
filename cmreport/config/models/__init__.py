"""Every key of a config. The descriptions become the JSON Schema that editors show."""

from cmreport.config.models.breakdowns import Fairness, Period, Segment
from cmreport.config.models.gates import LAST_PASSED, Gate, Requirement
from cmreport.config.models.inputs import InputConfig, Spark, Sql, Truth, TypedCounts
from cmreport.config.models.output import About, ArchiveConfig, Output
from cmreport.config.models.root import Config, Costs, Missing
from cmreport.config.models.selection import Condition, Duplicates, Window
from cmreport.config.models.source import ColumnRelabel, CrossValidate, Source, ThresholdRule

__all__ = [
    "LAST_PASSED",
    "About",
    "ArchiveConfig",
    "ColumnRelabel",
    "Condition",
    "Config",
    "Costs",
    "CrossValidate",
    "Duplicates",
    "Fairness",
    "Gate",
    "InputConfig",
    "Missing",
    "Output",
    "Period",
    "Requirement",
    "Segment",
    "Source",
    "Spark",
    "Sql",
    "ThresholdRule",
    "Truth",
    "TypedCounts",
    "Window",
]
