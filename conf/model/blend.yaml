# 0.7 of the adaptive ELM and 0.3 of these trees, which are the larger candidate of choose/boosting.yaml.
blend:
  title: Blend of ELM and trees
  kind: blend
  estimator: sklearn.ensemble.HistGradientBoostingClassifier
  regressor: sklearn.ensemble.HistGradientBoostingRegressor
  params:
    min_samples_leaf: 2
    l2_regularization: 1.0
    max_features: 0.3
    max_leaf_nodes: 31
