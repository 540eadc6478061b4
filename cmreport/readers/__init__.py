"""Readers yield the rows of files, frames and databases as batches of columns, for `aggregation` to count."""
