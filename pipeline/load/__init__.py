"""Stage 1: from a dataset's config to a typed, screened `Table`."""
