"""A deposit: an analysis with its data, as a Frictionless Data Package for a journal or a repository.

`package` writes one. `recompute` and `compare` need nothing but its folder.
"""

from artpose.deposit.recomputation import compare, recompute

__all__ = ["compare", "recompute"]
