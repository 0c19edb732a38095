# @package _global_
# A short, varied line-up for your own data.
defaults:
  - override /model: [adaptive_elm, ridge, boosting]
  - override /grid: field

name: choose
title: Choosing a model
cv:
  repeats: 2
  one_repeat_above: 500
