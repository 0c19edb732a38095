mlp:
  title: MLP
  estimator: sklearn.neural_network.MLPClassifier
  regressor: sklearn.neural_network.MLPRegressor
  params:  # at the default rate and 200 epochs, Adam is far from converged on a small table
    learning_rate_init: 0.005
    max_iter: 1000
  grid:
    alpha: [3.0, 0.3, 0.01]
