# @package _global_
defaults:
  - override /dataset: pima
  - override /model: relu_12_8
  - override /trainer: default
  - override /evaluation: holdout

seed: 42
trainer:
  epochs: 150
  batch_size: 10
evaluation:
  refit: false
