"""Clarity fusion (Kumar and Raj, "A Novel Ranking Method for Multiple Classifier Systems"), and the box's scorers."""

from floorwatch.fusion.ranking import average_precision, choose_alpha, clarity, n_best, raw_clarity, weighted_score

__all__ = ["average_precision", "choose_alpha", "clarity", "n_best", "raw_clarity", "weighted_score"]
