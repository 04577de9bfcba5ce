"""Training the finder and the figure reader. `run.train` is the whole job; docs/training.md is its manual."""
