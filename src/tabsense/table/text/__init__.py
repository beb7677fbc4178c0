"""Columns of text: how they are told from other columns, and how they split into words."""
