"""Readers for SQL databases and Spark."""
