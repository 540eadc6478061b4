"""Turns count tables into results, in two steps.

`stored_counts` encodes the labels and keeps the counts as plain data. `report` derives everything else from those
counts, so `verify` can run it again on stored results.
"""
