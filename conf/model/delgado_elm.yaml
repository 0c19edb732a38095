delgado_elm:
  title: ELM (2014 grid)
  layer: random
  penalty: elm
  params: {to_range: true}
  grid:
    n_hidden: [3, 13, 24, 34, 44, 55, 65, 76, 86, 96, 107, 117, 127, 138, 148, 159, 169, 179, 190, 200]
    activation: [sine, sign, sigmoid, hardlim, triangular, gaussian]
