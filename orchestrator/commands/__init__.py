"""The commands.

A module imports what it works with inside its commands, so that `--help` and `status` answer at once.
"""
