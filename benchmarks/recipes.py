"""Each recipe's mean score over 10 seeds."""

import sys

import numpy as np

import pipeline
from benchmarks.harness import header, row, scratch
from pipeline.config.compose import CONF

if __name__ == "__main__":
    header("experiment=", "Score", "Mean", "Lowest", "Highest", "Training rows")
    with scratch():
        for name in sys.argv[1:] or sorted(path.stem for path in CONF.glob("experiment/*.yaml")):
            runs = [pipeline.fit(f"experiment={name}", f"seed={seed}") for seed in range(10)]
            metric = runs[0].metric
            scores = [run.scores[metric]["mean"] for run in runs]
            own = np.mean([run.train_scores[metric] for run in runs])
            figures = (np.mean(scores), min(scores), max(scores), own)
            row(f"`{name}`", metric, *(f"{figure:.3f}" for figure in figures))
