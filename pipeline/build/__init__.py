"""Stage 3: from a model's config to a `Network` that the engine can train and save."""
