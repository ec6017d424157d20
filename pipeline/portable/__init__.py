"""The code that turns raw rows into predictions.

A copy travels inside each saved model, so that MLflow can serve it where `pipeline` is not
installed. It imports nothing from the rest of the package, and its own modules by relative name.
"""
