delgado_forest:
  title: Random forest (2014 protocol)
  estimator: sklearn.ensemble.RandomForestClassifier
  params:
    n_estimators: 100
  grid:
    max_features: [2, 4, 8]
