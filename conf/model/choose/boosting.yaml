# @package model
# `boosting` on the table as it was read, so that `blend` can share its fits.
boosting:
  title: Boosted trees
  kind: trees
  estimator: sklearn.ensemble.HistGradientBoostingClassifier
  regressor: sklearn.ensemble.HistGradientBoostingRegressor
  params:
    min_samples_leaf: 2
    l2_regularization: 1.0
    max_features: 0.3  # the share of the columns that each split may choose from
  grid:
    max_leaf_nodes: [4, 31]
