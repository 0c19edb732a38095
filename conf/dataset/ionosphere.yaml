ionosphere:
  title: Ionosphere
  openml_id: 59
  options:
    features: 34
