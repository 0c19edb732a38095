"""Splits, folds, models, the grid search and the metrics, under the benchmark and the estimators alike."""
