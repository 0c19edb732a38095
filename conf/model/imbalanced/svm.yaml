# @package model
# `svm` with stronger penalties too, which a weighted rare class needs. docs/imbalanced.md says why.
defaults:
  - /model/svm@_here_
  - _self_

svm:
  grid:
    C: [0.01, 0.1, 1.0, 10.0, 100.0]
