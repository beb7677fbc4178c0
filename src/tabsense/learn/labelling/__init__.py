"""Which rows to label next, and whether to go on."""
