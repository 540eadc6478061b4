"""The aggregators of one multilabel source."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import override

from cmreport.aggregation.aggregators import CountAggregator
from cmreport.aggregation.count_table import Key
from cmreport.aggregation.expressions import BatchEncoder
from cmreport.aggregation.label_tables import LabelTables
from cmreport.aggregation.multilabel.aggregators import LabelAggregator, SpellingAggregator
from cmreport.aggregation.multilabel.expressions import StatusDimension
from cmreport.aggregation.multilabel.spec import MultilabelSpec, make_label_sets
from cmreport.aggregation.scan import Scan
from cmreport.aggregation.source_counter import SourceCounter
from cmreport.aggregation.source_spec import SourceSpec
from cmreport.aggregation.source_tables import SourceTables
from cmreport.aggregation.sums import RowSums
from cmreport.aggregation.table_spec import TableSpec
from cmreport.config import Segment, Source
from cmreport.parsing.labels.rules import LabelColumn
from cmreport.readers.base import Batch, Reader
from cmreport.utils.array_types import Codes


class MultilabelCounter(SourceCounter):
    """Adds a table of labels to each table of cases."""

    spec: MultilabelSpec

    def __init__(self, scan: Scan, spec: SourceSpec, segments: Mapping[str, Segment]) -> None:
        assert isinstance(spec, MultilabelSpec)
        origin = scan.reader.origin
        super().__init__(scan, spec, segments)
        self._spellings: dict[LabelColumn, SpellingAggregator] = {
            "actual": SpellingAggregator(spec.raw_sets["actual"], origin),
            "predicted": SpellingAggregator(spec.raw_sets["predicted"], origin, spec.filter_prediction),
        }
        for column, aggregator in self._spellings.items():
            if not spec.rules.column_labels[column]:  # else the config spells the labels
                self.register(aggregator)
        self._labels = {
            breakdown: self.register(
                LabelAggregator(spec.cases.with_dimensions(extra), spec.states, spec.unaveraged_labels)
            )
            for breakdown, extra in self.breakdowns.items()
        }

    def _locate_label(self, column: LabelColumn, raw_texts: Collection[str]) -> str:
        """Read the input again, and return the location of the first row that has one of `raw_texts`."""

        def find_rows(batch: Batch) -> tuple[Batch, Codes]:
            sets = BatchEncoder(batch).evaluate(self.spec.raw_sets[column])
            return batch, sets.rows[sets.labels.map(raw_texts.__contains__, bool)]

        reader = self.scan.reader
        matches = () if self.scan.database else reader.map_batches(self.scan.select_columns(), find_rows)
        return next((batch.locate(int(rows.min())) for batch, rows in matches if len(rows)), reader.origin)

    @override
    def build_tables(self) -> SourceTables:
        labels = LabelTables(
            counts={breakdown: aggregator.get_table() for breakdown, aggregator in self._labels.items()},
            spellings={column: aggregator.row_counts for column, aggregator in self._spellings.items()},
            locate_label=self._locate_label,
        )
        return replace(super().build_tables(), labels=labels)


def scan_actual_label_sets(reader: Reader, source: Source) -> list[str]:
    """Return the raw texts in the source's actual label sets."""
    scan = Scan(reader)
    sets = make_label_sets(source, "actual")
    scan.add_totals(
        totals := CountAggregator(TableSpec({Key.ACTUAL: StatusDimension(sets)}, RowSums(None, None, None)))
    )
    spellings = scan.add(SpellingAggregator(sets, reader.origin), totals)
    scan.run()
    return [*spellings.row_counts]
