"""Helpers that know nothing about classifiers."""
