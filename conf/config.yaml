# Every key and its default. A group's file changes only what is particular to it.
# A group may choose for the groups above it, and an explicit choice wins over both.
defaults:
  - _self_
  - common
  - trainer: default
  - model: auto
  - evaluation: auto
  - dataset: ionosphere
  - experiment: null
  - search: none
  - override hydra/sweeper: pipeline

seed: 0
reuse: true

dataset:
  name: null
  path: null
  test_path: null
  target: null
  task: auto
  positive: null
  features: null
  keep: []
  drop: []
  categorical: []
  missing: null
  query: null
  scale: ${oc.select:model.input_scale,standard}
  scale_target: true
  header: null
  separator: null
  sheet: null
  decimal: null
  date_format: null

model:
  _target_: null
  units: [50, 10]
  dropout: 0.0
  activation: relu
  initializer: he_normal
  batch_norm: false
  l2: 0.0
  embedding: 0
  embedding_scale: 1.0
  spikes: 0
  ensemble: 1

trainer:
  optimizer: adam
  regression_loss: squared
  learning_rate: 0.001
  beta_2: 0.999
  epochs: 100
  batch_size: 32
  schedule: constant
  weight_decay: null
  patience: null
  validation_size: 0.125
  averaging: 0.0
  class_weight: null
  tensorboard: false

evaluation:
  method: kfold
  folds: 10
  repeats: 1
  shuffle: true
  test_size: 0.2
  column: null
  keep_copies_together: false
  metric: auto
  threshold: 0.5
  refit: true
  baselines: true
  importance: true

search:
  sampler: null
  trials: 40
  space: null
