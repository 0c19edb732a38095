usps:
  title: USPS
  openml_id: 41082
  images: true
  image_size: [16, 16]
  source: the USPS handwritten digits, training and test rows together
  options:
    features: 256
