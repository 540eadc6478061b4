"""Aggregates batches of rows into count tables."""
