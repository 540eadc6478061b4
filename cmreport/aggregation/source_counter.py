"""The aggregators of one source."""

from collections.abc import Mapping
from functools import partial

from cmreport.aggregation.aggregators import Aggregator, CountAggregator, MeasureAggregator
from cmreport.aggregation.count_table import BreakdownId, CountTable, Key, TableKey
from cmreport.aggregation.expressions import Dimension
from cmreport.aggregation.limits import validate_class_count, validate_date_count, validate_segment_size
from cmreport.aggregation.measures import NumberColumn
from cmreport.aggregation.scan import Scan
from cmreport.aggregation.source_spec import SourceSpec
from cmreport.aggregation.source_tables import SourceTables
from cmreport.aggregation.table_spec import TableSpec
from cmreport.config import Segment
from cmreport.config.models import Gate
from cmreport.metrics.registry import get_metric
lazy from cmreport.aggregation.ranked_columns import validate_ranked_column


class SourceCounter:
    """Registers a source's aggregators with a scan, and builds its tables once the scan has run."""

    def __init__(self, scan: Scan, spec: SourceSpec, segments: Mapping[str, Segment]) -> None:
        self.scan, self.spec = scan, spec
        self.breakdowns: dict[BreakdownId, dict[TableKey, Dimension]] = {None: {}}  # each one's extra dimensions
        self.breakdowns |= {title: spec.make_segment_dimensions(segment) for title, segment in segments.items()}
        if spec.day:
            self.breakdowns[Key.DAY] = {Key.DAY: spec.day}
        specs = {
            name: spec.cases.with_dimensions(extra) if extra else spec.cases for name, extra in self.breakdowns.items()
        }
        self._counts = {name: CountAggregator(specs[name], partial(self._validate_limits, name)) for name in specs}
        for aggregator in self._counts.values():
            self.register(aggregator)
        self._clusters = self.register_clusters(specs)
        self._score_columns = [*dict.fromkeys(score.column for score in spec.scores)]
        self._scores = {name: self._register_scores(name) for name in specs if spec.scores and self._needs_scores(name)}
        self._later_ranks = {
            column: self.register(
                CountAggregator(TableSpec({Key.PREDICTED: dimension}, spec.sums), partial(self._validate_limits, None))
            )
            for column, dimension in [*spec.predictions.items()][1 : max(spec.config.top_k, default=0)]
        }
        self._top_scores = None
        if spec.top_score and spec.source.predicted_column:
            self._top_scores = self.register(
                CountAggregator(spec.cases.with_dimensions({Key.TOP_SCORE: spec.top_score}))
            )

    def register[A: Aggregator](self, aggregator: A) -> A:
        return self.scan.add(aggregator, self._counts[None])

    def register_clusters(self, specs: Mapping[BreakdownId, TableSpec]) -> dict[BreakdownId, MeasureAggregator]:
        if not (cluster := self.spec.cluster):
            return {}
        return {name: self.register(MeasureAggregator(spec, [(cluster,)])) for name, spec in specs.items()}

    def _validate_limits(self, breakdown: BreakdownId, table: CountTable) -> None:
        validate_class_count(self.scan.reader.origin, table)
        if breakdown is Key.DAY:
            validate_date_count(table)
        elif breakdown is not None:
            validate_segment_size(breakdown, table)

    def _needs_scores(self, breakdown: BreakdownId) -> bool:
        config = self.spec.config
        metrics = [config.metric, *(gate.metric for gate in config.gates if is_gate_on_breakdown(gate, breakdown))]
        return breakdown is None or any(get_metric(name).needs_scores for name in metrics)

    def _register_scores(self, breakdown: BreakdownId) -> MeasureAggregator:
        spec = self.spec
        cluster = (spec.cluster,) if spec.cluster and spec.config.positive_class else ()
        measures = [(NumberColumn(column), *cluster) for column in self._score_columns]
        return self.register(MeasureAggregator(spec.score_cases.with_dimensions(self.breakdowns[breakdown]), measures))

    def build_tables(self) -> SourceTables:
        reader = self.scan.reader
        whole, segments, periods = split_breakdowns({name: counts.get_table() for name, counts in self._counts.items()})
        for column, aggregator in self._later_ranks.items():
            validate_ranked_column(self.spec, column, aggregator.get_table(), whole)
        scores = {
            name: dict(zip(self._score_columns, aggregator.get_tables(), strict=True))
            for name, aggregator in self._scores.items()
        }
        whole_scores, segment_scores, period_scores = split_breakdowns({None: {}} | scores)
        return SourceTables(
            source=self.spec.source,
            origin=reader.origin,
            whole=whole,
            locate_row=partial(self.scan.locate_row, self._counts[Key.DAY if self.spec.day else None].spec),
            segments=segments,
            periods=periods,
            top_scores=self._top_scores.get_table() if self._top_scores else None,
            score_tables=whole_scores,
            segment_scores=segment_scores,
            period_scores=period_scores or {},
            clusters={name: aggregator.get_tables()[0] for name, aggregator in self._clusters.items()},
            file_observations=reader.get_file_observations(),
            selection=reader.describe_selection(),
        )


def is_gate_on_breakdown(gate: Gate, breakdown: BreakdownId) -> bool:
    """Return whether `gate` judges the groups of `breakdown`."""
    if breakdown is Key.DAY:
        return gate.each == "period" or gate.period is not None
    return gate.each == breakdown


def split_breakdowns[T](items: Mapping[BreakdownId, T]) -> tuple[T, dict[str, T], T | None]:
    """Return the item of the whole source, those of the segments, and that of the periods."""
    return items[None], {name: item for name, item in items.items() if isinstance(name, str)}, items.get(Key.DAY)
