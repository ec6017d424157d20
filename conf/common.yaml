# Shared by every command.
tracking:
  uri: ${oc.env:MLFLOW_TRACKING_URI,sqlite:///mlflow.db}
  experiment: null
  register: null

hydra:
  # Microseconds, so that two commands started together do not share a folder.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  job_logging:
    root: null
  hydra_logging:
    root:
      level: WARNING
  help:
    header: |
      Train, cross-validate, track and save a neural network on a table.

        python -m pipeline dataset=ionosphere model=wide_dropout
        python -m pipeline dataset=file dataset.path=churn.csv dataset.target=Churn
        python -m pipeline --multirun trainer.batch_size=8,16,32
        python -m pipeline.describe dataset=file dataset.path=churn.csv dataset.target=Churn
        python -m pipeline.compare tracking.experiment=churn
        python -m pipeline.predict run=RUN input=new.csv output=scored.csv
        python -m pipeline.serve run=RUN
    footer: Add --hydra-help for Hydra's own flags.
