tae:
  title: TAE
  openml_id: 48
  codes_as_numbers: true
  options:
    features: 5
