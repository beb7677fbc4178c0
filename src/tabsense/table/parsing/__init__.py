"""Numbers and dates from text."""
