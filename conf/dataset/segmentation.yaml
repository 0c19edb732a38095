segmentation:
  title: Segmentation
  openml_id: 36
