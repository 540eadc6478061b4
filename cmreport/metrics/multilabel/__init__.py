"""The metrics of a multilabel task."""
