"""The tables, split and loss of the accuracy benchmark."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split


class Spec(NamedTuple):
    # Under PIPELINE_DATA_DIR, or the name of one of scikit-learn's bundled sets.
    file: str
    target: str
    regression: bool
    dropped: tuple[str, ...] = ()
    read: dict | None = None


_ADULT = {"header": None, "skipinitialspace": True, "na_values": "?"}
TABLES = {
    "titanic": Spec(
        "tables/titanic.csv", "Survived", False, ("PassengerId", "Name", "Ticket", "Cabin")
    ),
    "german-credit": Spec("tables/german-credit.csv", "default", False),
    "bank-additional": Spec("tables/bank-additional.csv", "y", False, ("duration",), {"sep": ";"}),
    "adult": Spec("tables/adult.data", "14", False, (), _ADULT),
    "letter": Spec("tables/letter.csv", "letter", False),
    "concrete": Spec("tables/concrete.csv", "strength", True),
    "winequality-white": Spec("tables/winequality-white.csv", "quality", True, (), {"sep": ";"}),
    "california-housing": Spec("tables/california-housing.csv", "median_house_value", True),
}
# No choice in the recipe was made by these.
UNSEEN = {
    "wine": Spec("wine", "target", False),
    "advertising": Spec("messy/Advertising.csv", "Sales", True, (), {"index_col": 0}),
    "breast-cancer": Spec("breast_cancer", "target", False),
    "digits": Spec("digits", "target", False),
    "seoul-bikes": Spec(
        "messy/SeoulBikeData.csv", "Rented Bike Count", True, ("Date",), {"encoding": "cp1252"}
    ),
}


def split(name: str) -> tuple[pd.DataFrame, pd.DataFrame, str, bool]:
    """The training rows, the test rows, the target, and whether it is a quantity."""
    spec = (TABLES | UNSEEN)[name]
    if "/" in spec.file:
        frame = pd.read_csv(Path(os.environ["PIPELINE_DATA_DIR"], spec.file), **spec.read or {})
    else:
        frame = getattr(datasets, f"load_{spec.file}")(as_frame=True).frame
    frame = frame.rename(columns=str).drop(columns=list(spec.dropped))
    train, test = train_test_split(frame, test_size=0.3, random_state=0)
    return train[:15_000], test, spec.target, spec.regression


def loss(truth: pd.Series, predicted: pd.DataFrame | np.ndarray) -> float:
    """RMSE, or from probabilities in columns named by class, the root of the Brier score."""
    if isinstance(predicted, pd.DataFrame):
        is_true = truth.astype(str).to_numpy()[:, None] == np.array(
            list(map(str, predicted.columns))
        )
        return float(np.sqrt(((predicted.to_numpy() - is_true) ** 2).sum(axis=1).mean()))
    return float(np.sqrt(np.mean((np.ravel(predicted) - truth.to_numpy()) ** 2)))
