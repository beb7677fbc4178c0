"""A language model that runs in this process."""
