# @package _global_
# The field's baselines on its datasets. Their scores ship with the package, so `+model=mine` fits only `mine`.
defaults:
  - override /model: [elm, drop_elm, relm, drop_relm, mvelm, drop_mvelm, mcvelm, drop_mcvelm, drelm, drop_drelm,
      geelm, drop_geelm, random_elm, random_relm, weighted_elm, rvfl_classic, rvfl, drop_rvfl, drvfl, edrvfl, bls,
      if_rvfl, if_bls, nf_rvfl, robust_rvfl, mv_rvfl, mcv_rvfl, kernel_elm, adaptive_elm, field/svm, ridge,
      logistic, mlp, field/forest, extra_trees, boosting, catboost]
  - override /grid: field

name: field
title: The field's benchmark
data: suite:uci
cv:
  one_repeat_above: 1000
  one_repeat_for: [mlp, extra_trees, catboost]
