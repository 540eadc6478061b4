"""`estimation` allows for clusters while they are in memory, and `intervals` applies what it stored."""
