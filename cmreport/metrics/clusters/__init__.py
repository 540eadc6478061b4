"""Intervals and tests for cases that are correlated within clusters.

Each figure keeps its interval method for independent cases, with a larger critical value in place of z.
"""
