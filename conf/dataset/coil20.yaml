coil20:
  title: COIL-20
  images: true
  layout: coil20
  image_size: [32, 32]
  source: the processed COIL-20, Columbia University
  options:
    count: 1440
    folders: [coil-20-proc]
