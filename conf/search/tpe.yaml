# @package _global_
search:
  sampler: tpe

hydra:
  mode: MULTIRUN
