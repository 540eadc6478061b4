"""Decides whether two sources select common rows of one input. A threshold must not be selected on such a source."""

from collections.abc import Mapping, Set

from cmreport.exceptions import CmreportError, InfrastructureError
from cmreport.readers.base import ColumnSelection
from cmreport.readers.factory import ReaderFactory
lazy from cmreport.readers.selection.rules import RowSelection


def have_common_rows(names: tuple[str, str], factory: ReaderFactory, file_hashes: Mapping[str, Set[str]]) -> bool:
    """`file_hashes` has the hashes of each source's files, with those of its truth."""
    smaller, larger = sorted(names, key=lambda name: len(file_hashes[name]))
    return _share_input(smaller, larger, factory, file_hashes) and _select_common_rows(smaller, larger, factory)


def _share_input(smaller: str, larger: str, factory: ReaderFactory, file_hashes: Mapping[str, Set[str]]) -> bool:
    file, frames = factory.file, factory.frames
    first, second = file.config.sources[smaller], file.config.sources[larger]
    if first.path and second.path:
        if first.sheet and second.sheet and first.sheet.casefold() != second.sheet.casefold():
            return False
        is_copy = file_hashes[smaller] <= file_hashes[larger]  # a subset, because the two may share only their truth
        return is_copy or not factory.file_urls[smaller].isdisjoint(factory.file_urls[larger])
    if database := first.sql or first.spark:
        has_equal_variables = file.get_variables(smaller) == file.get_variables(larger)
        return database == (second.sql or second.spark) and (not database.query or has_equal_variables)
    return smaller in frames and frames[smaller] is frames.get(larger)


def _select_common_rows(name: str, other_name: str, factory: ReaderFactory) -> bool:
    """Return whether a row of the input of `name` passes the filters of both sources."""
    config = factory.file.config
    first, second = config.sources[name].window, config.sources[other_name].window
    if first and second and (first.end < second.start or second.end < first.start):
        return False
    rules = RowSelection(config, name)
    rules.add_filters(RowSelection(config, other_name))
    if not (columns := [rule.column for rule in rules.pruning_predicates]):
        return True
    try:
        batches = factory.open_selection(name, rules).iter_batches(ColumnSelection().add(columns[0], "text"))
        return any(batch.length for batch in batches)
    except InfrastructureError:
        raise
    except CmreportError:  # the selection leaves no file or row, or names a column of the other input only
        return False
