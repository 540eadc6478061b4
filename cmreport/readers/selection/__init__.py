"""Row selection: `where`, then `duplicates`, then `window`."""
