"""FeatLLM's requests, which show the language model labelled rows."""
