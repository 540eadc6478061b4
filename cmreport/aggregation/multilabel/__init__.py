"""Counts a multilabel source. Label sets stay sparse, so memory does not depend on rows times labels."""
