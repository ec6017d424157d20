# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: relu_128
  - override /trainer: default
  - override /evaluation: test

seed: 42
trainer:
  epochs: 5
