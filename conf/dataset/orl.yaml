orl:
  title: ORL
  images: true
  layout: orl
  image_size: [40, 30]
  source: the Database of Faces, AT&T Laboratories Cambridge
  options:
    count: 400
    folders: [att_faces, orl_faces]
