"""Directions, pinned rules and forbidden rules: reading them, and what they leave the labels to learn."""
