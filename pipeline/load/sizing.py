"""The rules by which `model=auto` sizes its network and training from a table."""

import math
from typing import NamedTuple

from pipeline.config.validate import Settings
from pipeline.load.table import Table

# Beyond this many numeric columns, embeddings cost more than the rest of the network.
_MANY_NUMBERS = 200
# A label says less than a number, so a few hundred of them are soon learned by heart.
_FEW_LABELS = 1000
# It takes about this many rows to tell a sharp edge or a spike from noise.
_MANY_ROWS = 5000


class _Design(NamedTuple):
    units: list[int]
    activation: str
    dropout: float
    embedding: int
    learning_rate: float
    weight_decay: float


def network_for(table: Table) -> Settings:
    rows, design = table.size, _design_for(table)
    batch = min(max(2 ** round(math.log2(2 * math.sqrt(rows))), 32), 256)
    steps = max(25 * math.sqrt(rows), 1200)
    epochs = min(max(round(steps * batch / (0.875 * rows)), 5), 200)
    return {
        "model.units": design.units,
        "model.activation": design.activation,
        "model.dropout": design.dropout,
        "model.embedding": design.embedding,
        "model.embedding_scale": round(min(max(rows / _MANY_ROWS, 0.1), 1.0), 2),
        "model.spikes": 64 if rows >= _MANY_ROWS and design.embedding else 0,
        "model.ensemble": 8 if rows <= 50_000 else 4,
        "trainer.learning_rate": design.learning_rate,
        "trainer.weight_decay": design.weight_decay,
        "trainer.batch_size": batch,
        "trainer.epochs": epochs,
        "trainer.patience": max(epochs // 4, 10),
    }


def _design_for(table: Table) -> _Design:
    if sum(table.columns[name].type == "numeric" for name in table.features) > _MANY_NUMBERS:
        return _Design([512, 256], "relu", 0.25, 0, 0.003, 0.08)
    if table.task == "regression":
        return _Design([256, 256], "relu", 0.15, 4, 0.01, 0.08)
    if table.size <= _FEW_LABELS:
        return _Design([128, 128], "relu", 0.3, 2, 0.01, 0.5)
    if table.task == "multiclass":
        return _Design([128, 128, 128], "silu", 0.05, 4, 0.01, 0.15)
    return _Design([128, 128, 128], "silu", 0.1, 4, 0.01, 0.08)
