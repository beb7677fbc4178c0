"""From a training set to a whole model."""
