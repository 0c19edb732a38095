"""The work of a study: its plan, the tasks that fit its folds, and the store of those that are finished."""
