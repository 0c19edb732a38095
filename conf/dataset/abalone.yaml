abalone:
  title: Abalone
  openml_id: 183
  target: sex  # with rings as a feature: only that gives the paper's three classes and its scores
  codes_as_numbers: true
  options:
    features: 8
