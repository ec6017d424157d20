defaults:
  - common
  - _self_

evaluation:
  metric: null

hydra:
  help:
    template: |
      Rank the finished runs of an MLflow experiment, and mark those tied with the best.

        python -m pipeline.compare tracking.experiment=churn
        python -m pipeline.compare tracking.experiment=churn evaluation.metric=roc_auc

      $CONFIG
