"""Loading a corpus, storing its analysis, and reading that back."""
