# @package _global_
# Sampled masks and iterative training beside their closed form. A mask costs as much as a Gram matrix, for
# each p and, under DropConnect, each class: hence the small sets and three values of p.
defaults:
  - override /dataset: [heart, ionosphere, iris, tae]
  - override /model: [relm, drop_relm, dropout_1, dropout_10, dropout_100, dropout_1000, dropconnect_1,
      dropconnect_10, dropconnect_100, dropconnect_1000, dropout_iterative, dropconnect_iterative]
  - override /grid: paper

name: masks
title: Finite masks and iterative training
grid:
  p: [0.1, 0.5, 0.9]
cv:
  repeats: 3
