# @package _global_
defaults:
  - override /dataset: pima
  - override /model: relu_12_8
  - override /trainer: default
  - override /evaluation: train

seed: 7
dataset:
  scale: none
trainer:
  epochs: 150
  batch_size: 4
