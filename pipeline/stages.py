"""The whole program: load, preprocess, build, train, evaluate."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pipeline.build.building import build
from pipeline.conclude import conclude
from pipeline.config.schema import Config
from pipeline.evaluate.baselines import Baselines, score_baselines
from pipeline.evaluate.evaluation import evaluate
from pipeline.load.auto import settle
from pipeline.load.leaks import giveaway_warnings
from pipeline.load.loading import load
from pipeline.load.source import Source
from pipeline.load.table import Table
from pipeline.memo import Memo
from pipeline.preprocess.folds import preprocess
from pipeline.result import Result
from pipeline.train.members import plan_members

_tables: Memo[Table] = Memo(1)
_baselines: Memo[Baselines] = Memo(100)


def run(config: Config, source: Source, on_progress: Callable[[float], None]) -> Result:
    seconds: dict[str, float] = {}
    table_key = (source, config.dataset.model_dump_json(exclude={"scale", "scale_target"}))

    with _timed("load", seconds):
        table = _tables.get(table_key, lambda: load(config.dataset, source))
        config, table = settle(config, table)
        warnings = giveaway_warnings(table)

    with _timed("preprocess", seconds):
        data = preprocess(table, config)
        members = plan_members(data, config)

    with _timed("build", seconds):
        network = build(config.model, data)

    with _timed("train", seconds):
        from pipeline.train.training import train  # needs TensorFlow, which `build` started

        trained = train(network, data, members, config.trainer, on_progress)

    with _timed("evaluate", seconds):
        evaluation = evaluate(trained, config.evaluation)
        folds_key = (table_key, config.evaluation, config.seed)
        baselines = _baselines.get(folds_key, lambda: score_baselines(data, config.evaluation))

    return conclude(config, trained, evaluation, baselines, warnings, seconds)


@contextmanager
def _timed(stage: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = round(time.perf_counter() - start, 3)
