"""Splits, the task for one fold, the runner and the store of finished folds."""
