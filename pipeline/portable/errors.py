"""Failures that the user can mend. Commands print their message and no traceback."""


class PipelineError(Exception):
    """The message names the cause and what would work."""


class ConfigError(PipelineError):
    """A key or value in the config is wrong."""


class DataError(PipelineError):
    """A table cannot be read, or cannot be used as asked."""


class ModelError(PipelineError):
    """A saved model is missing, damaged or too new."""


class TrainingError(PipelineError):
    """Training could not finish."""


class TrackingError(PipelineError):
    """The MLflow store cannot be used."""
