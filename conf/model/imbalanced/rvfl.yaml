# @package model
# `rvfl` with stronger penalties too, which a weighted rare class needs. docs/imbalanced.md says why.
defaults:
  - /model/rvfl@_here_
  - _self_

rvfl:
  grid:
    c: [1.0e-5, 1.0e-4, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1.0e3, 1.0e4, 1.0e5]
