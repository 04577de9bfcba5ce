"""The command line, ingestion, feeding and sweeping, and the local servers."""

import gc

# At Python's 700, a fifth of each process's start goes into searching newly imported modules for garbage.
gc.set_threshold(10_000)
