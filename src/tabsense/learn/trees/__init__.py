"""Boosted trees, blended with the scorecard."""
