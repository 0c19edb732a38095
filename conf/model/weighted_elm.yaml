weighted_elm:
  title: Weighted ELM
  layer: random
  penalty: relm
  weights: class_size
  base: random_relm
