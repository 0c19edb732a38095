# docs/field.md says how this grid was placed.
rvfl:
  title: RVFL
  layer: rvfl
  penalty: relm
  params: {shrink_weights: true}
  grid:
    n_hidden: [1000]
    activation: [sigmoid, relu]
    width: [0.25, 0.5]
    c: [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
