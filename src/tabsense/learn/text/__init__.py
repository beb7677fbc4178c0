"""What the rows' text says before any label is read: its words, and which of them go together."""
