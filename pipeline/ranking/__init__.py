"""Says which configuration is really better, and what it will score."""
