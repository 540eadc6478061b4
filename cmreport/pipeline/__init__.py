"""The steps of each command, in order: evaluate, render, write and archive."""
