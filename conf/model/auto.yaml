# @package _global_
defaults:
  - override /trainer: auto

model:
  units: auto
  dropout: 0.1
  activation: silu
  initializer: glorot_uniform
  embedding: auto
  ensemble: auto
  input_scale: quantile
