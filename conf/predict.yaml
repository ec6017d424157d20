defaults:
  - common
  - _self_

run: null
input: null
output: null

# How the input is laid out, where that cannot be told from the file.
dataset:
  header: null
  separator: null
  sheet: null

hydra:
  run:
    dir: .
  output_subdir: null
  help:
    template: |
      Predict each row of a table with a saved model.

        python -m pipeline.predict run=RUN input=new.csv output=scored.csv

      RUN is a run's output folder, an MLflow run id, models:/NAME/1 or models:/NAME@ALIAS.
      The output is CSV, TSV, Parquet or Excel, by its suffix.

      $CONFIG
