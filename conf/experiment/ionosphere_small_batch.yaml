# @package _global_
defaults:
  - override /dataset: ionosphere
  - override /model: wide_dropout
  - override /trainer: default
  - override /evaluation: kfold

trainer:
  batch_size: 8
evaluation:
  shuffle: false
