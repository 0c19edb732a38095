# @package _global_
# The twelve beside an SVM, kernel ELM, logistic regression and a forest, on wide grids.
defaults:
  - override /dataset: [abalone, australian, german, heart, ionosphere, iris, madelon, optdigits, segmentation, tae]
  - override /model: [elm, drop_elm, relm, drop_relm, mvelm, drop_mvelm, mcvelm, drop_mcvelm,
      drelm, drop_drelm, geelm, drop_geelm, svm, kernel_elm, logistic, forest]
  - override /grid: wide

name: fair
title: A fair comparison
cv:
  repeats: 1  # the wide grid makes one repeat cost several times the whole of dropelm_uci
