madelon:
  title: Madelon
  openml_id: 1485
  source: Madelon in the UCI Machine Learning Repository, training and validation rows together
  options:
    features: 500
