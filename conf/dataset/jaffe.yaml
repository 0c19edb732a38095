jaffe:
  title: JAFFE
  images: true
  layout: jaffe
  image_size: [40, 30]
  source: the JAFFE dataset, on request from its authors (Lyons, Kamachi and Gyoba)
  options:
    per_person: 3
    folders: [jaffedbase]
