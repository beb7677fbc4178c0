"""Running trials in processes or on a cluster."""
