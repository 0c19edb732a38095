ar:
  title: AR
  images: true
  layout: ar
  image_size: [40, 30]
  source: the cropped AR Face Database, on request from its authors (Martinez and Benavente)
  options:
    count: 2600
