"""FeatLLM's own head (Han et al. 2024)."""
