"""Gathers what the stages made into one `Result`."""

from __future__ import annotations

import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pipeline.config.schema import Config
from pipeline.config.validate import as_settings
from pipeline.evaluate.baselines import Baselines
from pipeline.evaluate.drift import profile
from pipeline.evaluate.evaluation import Evaluation
from pipeline.evaluate.scores import mean_scores
from pipeline.evaluate.threshold import threshold_table
from pipeline.load.table import Array
from pipeline.portable.manifest import Manifest
from pipeline.result import Curves, Result, Summary
from pipeline.version import VERSION

if TYPE_CHECKING:
    from pipeline.train.training import Trained


def conclude(
    config: Config,
    trained: Trained,
    evaluation: Evaluation,
    baselines: Baselines,
    warnings: list[str],
    seconds: dict[str, float],
) -> Result:
    data, table = trained.data, trained.data.table
    pooled = evaluation.held_out.predictions(table.positive)
    binary = table.positive is not None
    ratios = [len(fold.split.held_out) / len(fold.split.train) for fold in data.scored]
    summary = Summary(
        run_id=None,
        version=VERSION,
        dataset=table.name,
        data_hash=table.digest,
        folds_hash=evaluation.held_out.digest(),
        target=table.target,
        task=table.task,
        rows=table.size,
        classes=list(table.classes) or None,
        positive=None if table.positive is None else table.classes[table.positive],
        features={name: table.columns[name].type for name in table.features},
        dropped=table.dropped,
        evaluation=config.evaluation.method,
        metric=config.evaluation.metric,
        scores=evaluation.scores,
        pooled_scores=mean_scores([pooled], table.task),
        train_scores=evaluation.train_scores,
        baselines=baselines,
        threshold=evaluation.threshold if binary else None,
        thresholds=threshold_table(pooled) if binary else [],
        importance=evaluation.importance,
        held_out_ratio=float(np.mean(ratios)),
        network=trained.network.shape_name,
        model_rows=len(data.final.split.train),
        notes=[*table.notes, *data.notes],
        warnings=warnings,
        seconds=seconds,
        overrides=[],
        config={k: v for k, v in as_settings(config).items() if k not in Config.BOOKKEEPING},
    )
    network = _keras_file(trained)
    manifest = _manifest(trained, evaluation.threshold, network, config.seed)
    return Result(summary, evaluation.held_out, _curves(trained), manifest, network)


def _curves(trained: Trained) -> Curves:
    folds = [trained.members[fold] for fold in trained.data.scored]
    epochs = max(len(each.loss) for members in folds for each in members)

    def average(losses: list[Array]) -> Array:
        # A member that has stopped keeps its last loss until its whole fold has.
        longest = max(map(len, losses))
        mean = np.mean([np.pad(loss, (0, longest - len(loss)), "edge") for loss in losses], axis=0)
        return np.pad(mean.astype(float), (0, epochs - longest), constant_values=np.nan)

    return Curves(
        train=np.array([average([each.loss for each in members]) for members in folds]),
        validation=np.array(
            [average([each.watched_loss for each in members]) for members in folds]
        ),
        held_back=len(folds[0][0].member.held_back) > 0,
    )


def _keras_file(trained: Trained) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.keras")
        trained.final_model().save(path)
        return path.read_bytes()


def _manifest(trained: Trained, threshold: float, network: bytes, seed: int) -> Manifest:
    table, final = trained.data.table, trained.data.final
    used = {*table.features, table.target}
    return Manifest(
        version=VERSION,
        task=table.task,
        target=table.target,
        # The values of unused columns, such as names, stay out of the model.
        columns=[c if n in used else replace(c, categories=()) for n, c in table.columns.items()],
        features=list(table.features),
        encoder=final.encoder,
        input_shape=list(trained.data.input_shape),
        centre=final.centre,
        spread=final.spread,
        positive=table.positive,
        threshold=threshold,
        profile=profile(table),
        network_file=f"keras_{trained.network.shape_name[:150]}_{seed}.keras",
        network_sha256=hashlib.sha256(network).hexdigest(),
    )
