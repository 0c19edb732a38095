bu:
  title: BU
  images: true
  layout: bu
  image_size: [40, 30]
  source: BU-3DFE, on request from Binghamton University
  options:
    count: 700
    folders: [BU_3DFE, BU-3DFE]
