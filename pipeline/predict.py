"""`python -m pipeline.predict`: predict each row of a file with a saved model."""

from pathlib import Path

from omegaconf import DictConfig

from pipeline.commands import leave, run_command
from pipeline.config.compose import to_settings
from pipeline.config.schema import PredictConfig
from pipeline.config.validate import parse_section
from pipeline.files import fetch, source_files
from pipeline.portable.errors import ConfigError
from pipeline.report.text import number, printable, table, wrapped
from pipeline.startup import start_tensorflow


def predict(composed: DictConfig) -> None:
    config = parse_section(PredictConfig, to_settings(composed))
    if not (config.run and config.input and config.output):
        absent = [key for key in ("run", "input", "output") if not getattr(config, key)]
        raise ConfigError(f"{absent[0]} is missing. Give run=RUN input=new.csv output=scored.csv.")
    source, output = fetch(config.input), Path(config.output).expanduser()
    if output.exists() and any(map(output.samefile, source_files(source))):
        raise ConfigError(f"output={output} is the input, which is never overwritten.")

    from pipeline.portable.model import Model
    from pipeline.scoring.batch import predict_file
    from pipeline.scoring.loading import model_folder

    with model_folder(config.run, config.tracking.uri) as folder:
        start_tensorflow(rewrite_graphs=False)
        model = Model(folder)
    found = predict_file(model, source, output, config.dataset)

    print(printable(f"Wrote {found.rows:,} predictions to {output}"))
    if found.scores:
        print(f"\nScores on {found.scored_rows:,} rows that have a target")
        print(table([[name, number(value)] for name, value in found.scores.items()]))
    for warning in found.warnings:
        print(wrapped(f"Warning: {warning}"))


if __name__ == "__main__":
    leave(run_command(predict, "predict", PredictConfig))
