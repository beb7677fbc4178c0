"""The Bayesian linear head that weighs the prior and the labels."""
