"""Formulas and intervals of the metrics that are computed from scores."""
