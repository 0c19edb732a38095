# @package _global_
# Table 5 of the DropELM paper: each model's time for one fit from scratch.
defaults:
  - override /dataset: [abalone, optdigits]
  - override /model: [elm, drop_elm, relm, drop_relm, mvelm, drop_mvelm, mcvelm, drop_mcvelm,
      drelm, drop_drelm, geelm, drop_geelm]
  - override /grid: paper

name: timing
title: Training time
headline: best_on_test
scale: none
cv:
  keep_identical_together: false
timing:
  c: 1.0
  lam: 1.0
  p: 0.5
  repeats: 5
