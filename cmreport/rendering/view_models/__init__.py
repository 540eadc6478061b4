"""Selects and orders what a page shows: the worst first, and no more than fits."""

from cmreport.rendering.view_models.bars import BarViewModel
from cmreport.rendering.view_models.groups import GroupViewModel
from cmreport.rendering.view_models.matrix import MatrixViewModel
from cmreport.rendering.view_models.tables import TableViewModel


class ReportViewModel(BarViewModel, GroupViewModel, MatrixViewModel, TableViewModel):
    """The `view` object of templates."""
