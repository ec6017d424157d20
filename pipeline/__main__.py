"""`python -m pipeline`: train one configuration, or with --multirun a sweep of them."""

import sys

from pipeline.jobs.process import start_spare

if __name__ == "__main__":
    # Before any other import: the worker's start is the longest step of a small run.
    if not {"-h", "--help", "--hydra-help", "-c", "--cfg", "-i", "--info"} & set(sys.argv):
        start_spare()

    from pipeline.training_command import main

    main()
