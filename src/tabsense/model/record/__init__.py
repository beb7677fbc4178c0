"""What a model file keeps about the fit, beside the parts that score."""
