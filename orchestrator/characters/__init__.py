"""What the `artpose characters` commands do."""
