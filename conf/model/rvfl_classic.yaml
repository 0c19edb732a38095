# The 726 candidates of the papers. The layer adds 3, 23 … 203 units and six activations.
rvfl_classic:
  title: Classic RVFL
  layer: rvfl
  penalty: relm
  grid:
    c: [0.00001, 0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0, 100000.0]
