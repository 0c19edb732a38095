# @package _global_
# A short, varied line-up for your own data.
defaults:
  - override /model: [adaptive_elm, ridge, choose/boosting, blend]
  - override /grid: field

name: choose
title: Choosing a model
# It spends no time that wouldn't change the choice. Typing models, folds or repeats lifts these limits.
most_tree_work: 1000
cv:
  repeats: 2
  one_repeat_above: 500
  enough_tested: 4000
