optdigits:
  title: Optdigits
  openml_id: 28
  images: true
