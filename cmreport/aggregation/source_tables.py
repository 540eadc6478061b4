"""Everything that the scan counted for one source."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cmreport.aggregation.count_table import BreakdownId, CountTable
from cmreport.aggregation.label_tables import LabelTables
from cmreport.config import Source
from cmreport.results.inputs import FileObservations, merge_file_observations
from cmreport.results.selection import SelectionRecord
from cmreport.utils.array_types import Mask
lazy from cmreport.aggregation.measure_table import MeasureTable

type RowPredicate = Callable[[CountTable], Mask]
type RowLocator = Callable[[RowPredicate], str]  # reads the input again, and returns the first match's location
# An alias is evaluated lazily, unlike a field's annotation, so a build without scores does not import MeasureTable.
type ScoreTables = dict[str, MeasureTable]  # by score column; all share one `cells` object
type PairScores = MeasureTable  # the measures are the subject's score and this source's
type ClusterTables = dict[BreakdownId, MeasureTable]


@dataclass
class SourceTables:
    """The tables are separate, because crossing their keys would give nearly a cell for each row.

    Each has the keys of `whole`. A segment adds a `SegmentKey` for each column, the periods add `Key.DAY`, and a
    pair has the subject's keys with an `OtherKey` for each of this source's.
    """

    source: Source
    origin: str  # the input, as the config spells it
    whole: CountTable
    locate_row: RowLocator
    segments: dict[str, CountTable] = field(default_factory=dict)  # by title
    periods: CountTable | None = None
    labels: LabelTables | None = None  # of a multilabel source
    top_scores: CountTable | None = None  # with Key.TOP_SCORE, for class scores beside a predicted column

    score_tables: ScoreTables = field(default_factory=dict)
    segment_scores: dict[str, ScoreTables] = field(default_factory=dict)  # only where a metric needs them
    period_scores: ScoreTables = field(default_factory=dict)

    pair: CountTable | None = None
    locate_pair_row: RowLocator | None = None
    pair_segments: dict[str, CountTable] = field(default_factory=dict)  # by the subject's values, where a gate compares
    pair_periods: CountTable | None = None
    pair_scores: PairScores | None = None

    # With `cluster`. The tables of a binary task's scores then have the cluster as their last measure too.
    clusters: ClusterTables = field(default_factory=dict)
    pair_clusters: ClusterTables = field(default_factory=dict)

    file_observations: FileObservations = field(default_factory=merge_file_observations)
    selection: SelectionRecord | None = None
