iris:
  title: Iris
  openml_id: 61
