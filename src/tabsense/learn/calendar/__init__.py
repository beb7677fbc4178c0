"""Columns derived from dates: the month, the weekday, the hour, and the days between two dates."""
