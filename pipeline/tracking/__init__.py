"""The edge to MLflow. No other package imports it."""

import os

from pipeline.startup import environment

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# MLflow would otherwise reconfigure the logging of the whole process.
with environment(MLFLOW_CONFIGURE_LOGGING="false"):
    import mlflow  # noqa: F401
