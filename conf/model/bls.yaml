# The layer searches 1, 5 and 21 groups of 5 or 20, with 5, 55 or 105 enhancement units.
bls:
  title: BLS
  layer: broad
  penalty: relm
  grid:
    c: [0.00001, 0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0, 100000.0]
