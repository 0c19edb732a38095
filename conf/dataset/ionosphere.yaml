ionosphere:
  title: Ionosphere
  openml_id: 59
