# @package model
# Half the trees and half the grid of `forest`, which would otherwise take a third of the whole experiment.
forest:
  title: Random forest
  estimator: sklearn.ensemble.RandomForestClassifier
  regressor: sklearn.ensemble.RandomForestRegressor
  params:
    n_estimators: 100
  grid:
    max_features: [sqrt, 0.4]
