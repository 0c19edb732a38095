# docs/field.md says how this grid was placed. Width 1 is the scale of the authors' code.
bls:
  title: BLS
  layer: broad
  penalty: relm
  params: {n_groups: 10, group_size: 10}
  grid:
    n_hidden: [1000]
    width: [0.03, 0.3, 1.0]
    c: [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
