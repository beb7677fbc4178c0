"""The shortest scorecard that stays faithful to the full one, and obeys the corrections."""
