# @package _global_
# The protocol of Fernández-Delgado, Cernadas, Barro and Amorim (2014) on the splits that they published. Its
# score is `given_splits`. Beside it, `corrected` is the same model's score under the default protocol.
defaults:
  - override /model: [delgado_elm, delgado_kernel_elm, delgado_svm, delgado_forest, lda]

name: delgado
title: The 2014 protocol on the UCI suite
data: suite:uci
cv:
  repeats: 1
  given_splits: true
  # Cross-validating the 500 points of these two on the 22 large sets would take hours.
  given_splits_only_above: {delgado_kernel_elm: 1000, delgado_svm: 1000}
