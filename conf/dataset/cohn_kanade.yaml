cohn_kanade:
  title: Cohn-Kanade
  images: true
  layout: cohn_kanade
  image_size: [40, 30]
  source: the images and emotion labels of CK+, on request from the University of Pittsburgh
  options:
    per_class: 35
    count: 245
    folders: [CK+, cohn-kanade-images]
