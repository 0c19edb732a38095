logistic:
  title: Logistic regression
  estimator: sklearn.linear_model.LogisticRegression
  params:
    max_iter: 1000
  grid:
    C: [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]
