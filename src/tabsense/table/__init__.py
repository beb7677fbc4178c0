"""Typed columns and the target. ``read`` and ``infer`` are the documented entry points."""
