"""A model for a reader: in sentences, as lists, and as a file to edit."""
