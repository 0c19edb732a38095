# @package _global_
# The twelve models under the default protocol, on the shipped sets or your own data.
defaults:
  - override /dataset: [abalone, german, heart, ionosphere, iris, optdigits, segmentation, tae]
  - override /model: [elm, drop_elm, relm, drop_relm, mvelm, drop_mvelm, mcvelm, drop_mcvelm,
      drelm, drop_drelm, geelm, drop_geelm]
  - override /grid: tuned

name: study
title: Study
cv:
  one_repeat_above: 10000  # on so many rows, further repeats hardly move a score
