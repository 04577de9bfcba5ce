"""How well found figures agree with labelled ones. docs/evaluation.md defines the measures."""
