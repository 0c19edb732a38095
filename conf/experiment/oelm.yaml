# @package _global_
# OELM against tuned ridge ELM on the same layer, with few training images per class.
defaults:
  - override /dataset: [umist, coil20, orl, usps, optdigits]
  - override /model: [oelm_ridge, oelm, oelm_completed, optdigits_only/oelm_iterative]

name: oelm
title: Orthogonal ELM on few images
scale: [range, unit]
cv:
  train_per_class: [2, 4, 6, 8]
  repeats: 10
