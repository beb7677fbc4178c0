"""Whether rows are like those of the fit, and if not, what has changed."""
