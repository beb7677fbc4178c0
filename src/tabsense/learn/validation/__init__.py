"""How well a model predicts rows that it has not seen."""
