"""Decides each `auto` setting from the loaded table, once."""

from pipeline.config.metrics import check_metric
from pipeline.config.quoting import spell
from pipeline.config.schema import Config
from pipeline.config.validate import Settings, as_settings, decide, parse_config, with_values
from pipeline.files import require_columns
from pipeline.load.sizing import network_for
from pipeline.load.structure import ordering_date, repeating_id
from pipeline.load.table import Table
from pipeline.portable.errors import DataError

_TEN_FOLDS_UP_TO = 2000
_FOLDS_UP_TO = 20_000


def settle(config: Config, table: Table) -> tuple[Config, Table]:
    """The config with no `auto` left, and the table as that config uses it."""
    choices = {
        **network_for(table),
        "trainer.regression_loss": "absolute" if config.evaluation.metric == "mae" else "squared",
        "evaluation.metric": "rmse" if table.task == "regression" else "log_loss",
        "evaluation.folds": 10 if table.size <= _TEN_FOLDS_UP_TO else 5,
    }
    if "evaluation.method" in config.undecided:
        split, why = _split_for(table)
        config = parse_config(with_values(as_settings(config), split))
        table = table.noting(why)
        if config.evaluation.method == "time":
            choices["evaluation.folds"] = 5
    config = decide(config, choices)
    check_metric(config.evaluation.metric, table.task)

    if (column := config.evaluation.column) is not None:
        require_columns([column], table.columns, "evaluation.column")
        if column == table.target:
            raise DataError(f"evaluation.column={column} is the target. Choose another column.")
        if config.evaluation.method == "group":
            table = table.without(column, "groups the rows")
    if not table.features:
        left_out = "; ".join(f"{name}: {why}" for name, why in list(table.dropped.items())[:10])
        raise DataError(
            f"No column is left to learn {table.target!r} from"
            + (f" ({left_out}). dataset.keep=[NAME] brings one back." if left_out else ".")
        )
    return config, table


def _split_for(table: Table) -> tuple[Settings, str]:
    if table.test_rows:
        return {"evaluation.method": "test"}, (
            "Scored on dataset.test_path. For cross-validation, set evaluation=kfold."
        )
    if date := ordering_date(table):
        return {"evaluation.method": "time", "evaluation.column": date}, (
            f"Split by time, because the rows are in the order of {date!r}: each fold trains on "
            "earlier rows only. To shuffle instead, set evaluation=kfold."
        )
    if group := repeating_id(table):
        return {"evaluation.method": "group", "evaluation.column": group}, (
            f"Split by {group!r}, because its values repeat: each is either trained on or scored, "
            "never both. To shuffle instead, set evaluation=kfold."
        )
    method, other = ("kfold", "holdout") if table.size <= _FOLDS_UP_TO else ("holdout", "kfold")
    return {"evaluation.method": method}, (
        f"Split at random ({method}, for {table.size:,} rows), because no date orders the rows and "
        f"no id repeats. To change that, set {spell('evaluation', other)}, or evaluation=group or "
        "evaluation=time with evaluation.column=NAME."
    )
