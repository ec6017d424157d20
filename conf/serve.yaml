defaults:
  - common
  - _self_

run: null
port: 5001

hydra:
  run:
    dir: .
  output_subdir: null
  help:
    template: |
      Serve a saved model over HTTP, on this machine only.

        python -m pipeline.serve run=RUN port=5001

      $CONFIG
