segmentation:
  title: Segmentation
  openml_id: 36
  options:
    features: 19
