"""Which of a file's rows are the header, and which are data."""
