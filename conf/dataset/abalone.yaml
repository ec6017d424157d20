# @package _global_
# Age of abalone, in rings. Nash, Sellers, Talbot, Cawthorn and Ford, 1994 (UCI).
defaults:
  - override /model: wide_dropout
  - override /evaluation: kfold

dataset:
  name: abalone
  path: bundled://abalone.csv
  target: Rings
  task: regression

evaluation:
  metric: mae
  baselines: false
