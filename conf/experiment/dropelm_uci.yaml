# @package _global_
# Tables 2 to 4 of the DropELM paper, under its protocol.
defaults:
  - override /dataset: [abalone, australian, german, heart, ionosphere, iris, madelon, optdigits, segmentation, tae]
  - override /model: [elm, drop_elm, relm, drop_relm, mvelm, drop_mvelm, mcvelm, drop_mcvelm,
      drelm, drop_drelm, geelm, drop_geelm]
  - override /grid: paper

name: dropelm_uci
title: DropELM on the UCI sets
headline: best_on_test
scale: none
cv:
  keep_identical_together: false
