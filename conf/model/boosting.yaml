boosting:
  title: Boosted trees
  estimator: sklearn.ensemble.HistGradientBoostingClassifier
  regressor: sklearn.ensemble.HistGradientBoostingRegressor
  params:
    min_samples_leaf: 2  # the default of 20 leaves a small table without a single split
    l2_regularization: 1.0  # without it, the Newton steps for a rare class can diverge
  grid:
    max_leaf_nodes: [4, 31]
