# @package _global_
# Radar returns, good or bad. Sigillito, Wing, Hutton and Baker, 1989 (UCI).
defaults:
  - override /model: wide_dropout
  - override /evaluation: kfold

dataset:
  name: ionosphere
  path: bundled://ionosphere.csv
  target: class
  scale: ${oc.select:model.input_scale,none}

evaluation:
  metric: accuracy
  baselines: false
