# @package model
# `svm` without C = 1,000 and 10,000, at which one fit on a large, noisy set takes longer than all the ELMs together.
defaults:
  - /model/svm@_here_
  - _self_

svm:
  grid:
    C: [0.1, 1.0, 10.0, 100.0]
