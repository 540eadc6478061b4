"""What the scan counted about the labels of a multilabel source."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from cmreport.aggregation.count_table import BreakdownId, CountTable
from cmreport.parsing.labels.rules import LabelColumn

type TablesByBreakdown = dict[BreakdownId, CountTable]


@dataclass
class LabelTables:
    """Each table has the keys of the same breakdown's table of cases, with `Key.LABEL` and `Key.LABEL_STATE`."""

    counts: TablesByBreakdown
    spellings: dict[LabelColumn, Counter[str]]  # the rows of each raw text
    locate_label: Callable[[LabelColumn, Collection[str]], str]
    pair_counts: TablesByBreakdown = field(default_factory=dict)
