ridge:
  title: Linear ridge
  estimator: sklearn.linear_model.RidgeClassifier
  regressor: sklearn.linear_model.Ridge
  grid:
    alpha: [1000.0, 100.0, 10.0, 1.0, 0.1, 0.001]
