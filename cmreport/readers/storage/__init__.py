"""Resolves `path` to the files to read, by the same rules on a local disk and in an object store."""
