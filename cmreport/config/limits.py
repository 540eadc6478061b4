"""Input size limits that several packages enforce."""

MAX_CLASSES = 50_000
MAX_SEGMENT_VALUES = 10_000
MAX_PERIODS = 20_000
MAX_GROUPS = 1_000_000  # in the result of one database query
