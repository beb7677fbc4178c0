"""The page about one fitted model."""
