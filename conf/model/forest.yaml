forest:
  title: Random forest
  estimator: sklearn.ensemble.RandomForestClassifier
  regressor: sklearn.ensemble.RandomForestRegressor
  params:
    n_estimators: 200
  grid:
    max_features: [sqrt, 0.4]
    min_samples_leaf: [5, 1]
