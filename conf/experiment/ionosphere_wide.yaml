# @package _global_
defaults:
  - override /dataset: ionosphere
  - override /model: wide
  - override /trainer: default
  - override /evaluation: holdout

evaluation:
  test_size: 0.33
