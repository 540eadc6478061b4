"""Converts raw count tables to the counts that the results store."""
