"""Parses labels and dates from their text."""
