umist:
  title: UMIST
  openml_id: 41084
  images: true
  image_size: [32, 32]
  source: the Sheffield (formerly UMIST) Face Database
