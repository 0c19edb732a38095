# @package model
# `edrvfl` with one activation, since it would otherwise take half the time of the line-up.
defaults:
  - /model/edrvfl@_here_
  - _self_

edrvfl:
  grid:
    activation: [relu]
