"""The command line, ingestion, feeding and sweeping, and the local servers."""
