boosting:
  title: Boosted trees
  estimator: sklearn.ensemble.HistGradientBoostingClassifier
  regressor: sklearn.ensemble.HistGradientBoostingRegressor
  params:
    min_samples_leaf: 5  # the default of 20 leaves a small table without a single split
  grid:
    max_leaf_nodes: [4, 31]
