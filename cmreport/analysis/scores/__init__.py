"""Evaluates the score columns of a source, which the stored counts do not contain."""
