"""Stores and evaluates the counts of a multilabel source."""
