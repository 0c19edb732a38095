# docs/field.md says how this grid was placed.
drvfl:
  title: dRVFL
  layer: deep
  penalty: relm
  params: {shrink_weights: true}
  grid:
    n_layers: [2]
    n_hidden: [1000]
    activation: [selu]
    width: [1.0, 2.0]
    c: [0.001, 0.003, 0.01, 0.03, 0.1, 1.0, 10.0]
