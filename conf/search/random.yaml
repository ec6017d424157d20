# @package _global_
search:
  sampler: random

hydra:
  mode: MULTIRUN
