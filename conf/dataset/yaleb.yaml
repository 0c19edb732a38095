yaleb:
  title: Yale B
  images: true
  layout: yaleb
  image_size: [40, 30]
  source: the cropped images of the Extended Yale Face Database B
  options:
    count: 2414
    folders: [CroppedYale]
