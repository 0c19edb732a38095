heart:
  title: Heart
  openml_id: 53
  codes_as_numbers: true
  options:
    features: 13
