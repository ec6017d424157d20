# @package _global_
defaults:
  - override /dataset: abalone
  - override /model: tanh_20_5
  - override /trainer: rmsprop
  - override /evaluation: holdout

dataset:
  query: Height > 0
  scale: none
  scale_target: false
trainer:
  epochs: 200
evaluation:
  test_size: 0.3
