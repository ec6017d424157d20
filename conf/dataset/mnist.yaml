# @package _global_
# Handwritten digits. LeCun, Cortes and Burges (CC BY-SA 3.0).
defaults:
  - override /model: wide_dropout
  - override /evaluation: test

dataset:
  name: mnist
  path: bundled://mnist/train-images-idx3-ubyte.gz
  test_path: bundled://mnist/t10k-images-idx3-ubyte.gz
  scale: minmax

evaluation:
  metric: accuracy
  baselines: false
