adaptive_elm:
  title: Adaptive ELM
  kind: adaptive  # it has no grid, since it learns its scales, its kernel and its ridge from the training rows
