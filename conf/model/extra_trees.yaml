extra_trees:
  title: Extra trees
  estimator: sklearn.ensemble.ExtraTreesClassifier
  regressor: sklearn.ensemble.ExtraTreesRegressor
  params:
    n_estimators: 200
  grid:
    max_features: [sqrt, 1.0]  # scikit-learn's defaults for classes and for a numeric target
