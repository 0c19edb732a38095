# @package _global_
# Tables 6 to 10 of the DropELM paper, on whichever face sets are in data_dir.
defaults:
  - override /dataset: [orl, yaleb, ar, jaffe, cohn_kanade, bu]
  - override /model: [elm, drop_elm, relm, drop_relm, mvelm, drop_mvelm, mcvelm, drop_mcvelm,
      drelm, drop_drelm, geelm, drop_geelm]
  - override /grid: paper

name: dropelm_faces
title: DropELM on faces
headline: best_on_test
scale: none
cv:
  keep_identical_together: false
