optdigits:
  title: Optdigits
  openml_id: 28
  images: true
  options:
    features: 64
