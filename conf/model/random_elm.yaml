# docs/field.md says how this grid was placed.
random_elm:
  title: Random ELM
  layer: random
  penalty: elm
  params: {shrink_weights: true}
  grid:
    n_hidden: [10, 20, 30, 50, 100, 200, 400, 1000]
    activation: [sigmoid, relu]
    width: [0.5, 1.0]
