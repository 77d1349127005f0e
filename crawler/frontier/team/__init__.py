"""`--workers` without Redis: one process keeps the local frontier, and its workers call on it."""
