"""A static site with one row for each model. It reads stored results, and no data."""
