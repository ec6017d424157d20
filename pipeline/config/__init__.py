"""From Hydra overrides to a validated `Config`."""
