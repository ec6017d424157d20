"""Runs configs. This process tracks and reports, while a worker process runs the stages.

Apart, the two import MLflow and TensorFlow at the same time. A worker can also be stopped at any
moment, may crash without taking the run's record with it, and frees its memory when replaced.
"""
