# @package _global_
defaults:
  - override /dataset: ionosphere
  - override /model: wide
  - override /trainer: default
  - override /evaluation: kfold

evaluation:
  shuffle: false
