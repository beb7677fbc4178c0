"""From scores to a list of rows to act on."""
