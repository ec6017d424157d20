# @package _global_
defaults:
  - override /trainer: auto

model:
  units: auto
  dropout: auto
  activation: auto
  initializer: glorot_uniform
  embedding: auto
  ensemble: auto
  input_scale: rank
