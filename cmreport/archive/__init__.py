"""Stores, lists and verifies runs. Each run is a BagIt bag that contains the hash of the previous run."""
