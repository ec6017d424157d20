# @package _global_
defaults:
  - override /dataset: ionosphere
  - override /model: simple
  - override /trainer: default
  - override /evaluation: holdout

trainer:
  epochs: 200
evaluation:
  test_size: 0.33
