# @package model
# Of the datasets in experiment=oelm, only Optdigits has a layer small enough for the iteration.
defaults:
  - /model/oelm_iterative@_here_
  - _self_

oelm_iterative:
  only_on: [optdigits]
