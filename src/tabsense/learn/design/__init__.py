"""What a scorecard may use and what it expects, before any label is read."""
