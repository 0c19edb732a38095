# The layer searches 2, 5 and 10 stages of 64 or 256 units and three activations, unless the grid names others.
drvfl:
  title: dRVFL
  layer: deep
  penalty: relm
  grid:
    c: [0.000244140625, 0.0009765625, 0.00390625, 0.015625, 0.0625, 0.25, 1.0, 4.0, 16.0, 64.0]  # 2^−12 … 2^6
