iris:
  title: Iris
  openml_id: 61
  options:
    features: 4
