# @package _global_
# The main rivals on a rare class. Their scores ship with the package, so `+model=mine` fits only `mine`.
# Under G-mean every model gets balanced class weights, but for the three that are called unweighted.
defaults:
  - override /model: [imbalanced/random_relm, random_relm_unweighted, imbalanced/weighted_elm, imbalanced/rvfl,
      rvfl_unweighted, imbalanced/if_rvfl, if_rvfl_unweighted, imbalanced/nf_rvfl, imbalanced/bls, imbalanced/if_bls,
      adaptive_elm, imbalanced/svm, logistic]
  - override /grid: imbalanced

name: imbalanced
title: Imbalanced data
data: suite:uci-imbalanced
metric: g_mean
cv:
  repeats: 2
  one_repeat_above: 1000
