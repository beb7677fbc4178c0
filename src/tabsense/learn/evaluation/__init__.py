"""Judging a fitted model on newly labelled rows."""
