"""Turns the raw text of label columns into classes. Everything runs on distinct values."""
