"""Accuracy on recordings that a model has never met, through the daemon's own detector."""
