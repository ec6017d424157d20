"""The rules by which `model=auto` sizes its network and training from a table."""

import math

from pipeline.config.validate import Settings
from pipeline.load.table import Table

# Beyond this many numeric columns, embeddings cost more than the rest of the network.
_MANY_NUMBERS = 200


def network_for(table: Table) -> Settings:
    rows = table.size
    batch = min(max(2 ** round(math.log2(2 * math.sqrt(rows))), 32), 256)
    steps = max(25 * math.sqrt(rows), 1200)
    epochs = min(max(round(steps * batch / (0.875 * rows)), 5), 200)
    numbers = sum(table.columns[name].type == "numeric" for name in table.features)
    if numbers > _MANY_NUMBERS:
        layers, activation, dropout, embedding, rate = [512, 256], "relu", 0.25, 0, 0.003
    elif table.task == "regression":
        layers, activation, dropout, embedding, rate = [256, 256], "relu", 0.15, 4, 0.01
    else:
        layers, activation, dropout, embedding, rate = [128, 128, 128], "silu", 0.1, 4, 0.01
    return {
        "model.units": layers,
        "model.activation": activation,
        "model.dropout": dropout,
        "model.embedding": embedding,
        "model.ensemble": 8 if rows <= 50_000 else 4,
        "trainer.learning_rate": rate,
        "trainer.batch_size": batch,
        "trainer.epochs": epochs,
        "trainer.patience": max(epochs // 4, 10),
    }
