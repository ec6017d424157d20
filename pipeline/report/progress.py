"""A progress bar, where there is a terminal or a notebook to show it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(jobs: int) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the jobs' worth of training that is done."""
    count = "" if jobs == 1 else "{n:.0f}/{total} "
    with tqdm(
        total=jobs,
        bar_format="Training {percentage:3.0f}% |{bar:30}| " + count + "{elapsed}",
        leave=False,
        disable=False if "ipykernel" in sys.modules else None,
        miniters=0,
    ) as bar:

        def advance(done: float) -> None:
            bar.update(min(done, jobs) - bar.n)

        yield advance
