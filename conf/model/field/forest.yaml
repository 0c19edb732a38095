# @package model
# `forest` with half the trees and half the grid, since it would otherwise take a third of the whole experiment.
forest:
  title: Random forest
  estimator: sklearn.ensemble.RandomForestClassifier
  regressor: sklearn.ensemble.RandomForestRegressor
  params:
    n_estimators: 100
  grid:
    max_features: [sqrt, 0.4]
