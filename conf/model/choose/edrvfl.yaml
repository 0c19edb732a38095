# @package model
# `edrvfl` on the layer's own sizes, of up to 256 units, and with one activation, so that the line-up stays quick.
edrvfl:
  title: edRVFL
  kind: ensemble
  grid:
    activation: [relu]
    c: [0.000244140625, 0.0009765625, 0.00390625, 0.015625, 0.0625, 0.25, 1.0, 4.0, 16.0, 64.0]  # 2^−12 … 2^6
