"""Builds small frames of labels."""

import pandas as pd


def make_frame(*rows, columns=("actual", "predicted")):
    """Return a frame with one row for each text, whose fields are separated by "/"."""
    return pd.DataFrame([row.split("/") for row in rows], columns=list(columns))
