# @package _global_
defaults:
  - override /trainer: auto

model:
  units: auto
  dropout: auto
  activation: auto
  initializer: glorot_uniform
  embedding: auto
  embedding_scale: auto
  spikes: auto
  ensemble: auto
  input_scale: rank
