# @package _global_
# Diabetes onset. NIDDK; Smith et al., 1988.
defaults:
  - override /model: wide_dropout
  - override /evaluation: kfold

dataset:
  name: pima
  path: bundled://pima.csv
  target: diabetes

evaluation:
  metric: accuracy
  baselines: false
