# @package _global_
# The main rivals under label noise. Their scores ship with the package, so `+model=mine` fits only `mine`.
defaults:
  - override /model: [rvfl, if_rvfl, robust_rvfl, relm, kernel_elm, field/svm, logistic]
  - override /grid: field

name: noise
title: Label noise
data: suite:uci-binary-small
label_noise: [0, 0.1, 0.2, 0.4]
cv:
  repeats: 1
