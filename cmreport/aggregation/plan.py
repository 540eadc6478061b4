"""Groups the sources by input, so that each input is scanned once for all the sources that read it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

from cmreport.aggregation.aggregators import CountAggregator
from cmreport.aggregation.count_table import BreakdownId, Key
from cmreport.aggregation.dimensions.labels import LabelDimension
from cmreport.aggregation.limits import validate_class_count
from cmreport.aggregation.scan import Scan
from cmreport.aggregation.source_counter import SourceCounter, is_gate_on_breakdown
from cmreport.aggregation.source_spec import SourceSpec
from cmreport.aggregation.sums import RowSums
from cmreport.aggregation.table_spec import TableSpec
from cmreport.config import Config, Period, Segment, Source
from cmreport.metrics.tasks import TaskType
from cmreport.parsing.labels.rules import needs_actual_labels
from cmreport.readers.base import Reader
from cmreport.readers.factory import ReaderFactory
from cmreport.readers.truth_table import redirect_actual
lazy from cmreport.aggregation.multilabel.counter import MultilabelCounter, scan_actual_label_sets
lazy from cmreport.aggregation.multilabel.spec import MultilabelSpec

FOLD = "fold"  # the segment that cross-validation adds


@dataclass(eq=False)
class InputPlan:
    reader: Reader
    config: Config
    sources: dict[str, Source] = field(default_factory=dict)
    fold_segments: dict[str, Segment] = field(default_factory=dict)  # by source
    actual_labels: dict[str, list[str]] = field(default_factory=dict)  # by actual column, where `unknown` needs them

    def _has_breakdown(self, breakdown: BreakdownId) -> bool:
        """The subject's input has all segments and periods; another has those on which a gate compares it."""
        return self.config.subject_name in self.sources or any(
            gate.no_worse_than in self.sources and is_gate_on_breakdown(gate, breakdown) for gate in self.config.gates
        )

    @property
    def _is_multilabel(self) -> bool:
        return self.config.task_type is TaskType.MULTILABEL

    @property
    def period(self) -> Period | None:
        return self.config.period if self._has_breakdown(Key.DAY) else None

    def get_segments(self, name: str) -> dict[str, Segment]:
        has_folds = self.config.sources[self.config.subject_name].cross_validate is not None
        segments = {
            segment.title: segment
            for segment in self.config.segments
            if self._has_breakdown(segment.title) and not (has_folds and segment.column == (FOLD,))
        }
        return segments | ({FOLD: self.fold_segments[name]} if name in self.fold_segments else {})

    def make_spec(self, name: str, source: Source) -> SourceSpec:
        if source.cluster is None:  # the same rows have the same clusters, whichever source names them
            cluster = next(filter(None, (other.cluster for other in self.sources.values())), None)
            source = source.model_copy(update={"cluster": cluster})
        spec_type = MultilabelSpec if self._is_multilabel else SourceSpec
        return spec_type(name, source, self.config, self.period, self.actual_labels.get(source.actual_column, ()))

    def make_scan(self) -> tuple[Scan, dict[str, SourceCounter]]:
        scan = Scan(self.reader)
        for source in self.sources.values():
            is_checked_by_reader = source.duplicates or (source.truth and not source.truth.by_position)
            if source.id and not is_checked_by_reader:
                scan.require_unique(source.id)
        counter_type = MultilabelCounter if self._is_multilabel else SourceCounter
        specs = [self.make_spec(name, source) for name, source in self.sources.items()]
        for spec in specs:
            spec.input_specs = specs
        return scan, {spec.name: counter_type(scan, spec, self.get_segments(spec.name)) for spec in specs}

    def scan_actual_labels(self) -> None:
        """Read the actual labels first where they decide which predictions are unknown."""
        for source in self.sources.values():
            if needs_actual_labels(self.config, source) and source.actual_column not in self.actual_labels:
                if self._is_multilabel:
                    self.actual_labels[source.actual_column] = scan_actual_label_sets(self.reader, source)
                    continue
                scan = Scan(self.reader)
                spec = TableSpec({Key.ACTUAL: LabelDimension(source.actual_column)}, RowSums(None, None, None))
                scan.add_totals(labels := CountAggregator(spec, partial(validate_class_count, self.reader.origin)))
                scan.run()
                raw_labels = labels.get_table().keys[Key.ACTUAL].values
                self.actual_labels[source.actual_column] = [raw for raw in raw_labels if raw is not None]


def plan_inputs(factory: ReaderFactory) -> list[InputPlan]:
    """Return one plan for each input, the subject's first."""
    config, plans = factory.file.config, dict[Hashable, InputPlan]()
    for name in sorted(config.sources, key=lambda name: name != config.subject_name):
        if config.sources[name].counts is None:
            identity, reader = factory.open_source(name)
            plans.setdefault(identity, InputPlan(reader, config)).sources[name] = redirect_actual(config.sources[name])
    return list(plans.values())
