"""Results as terminal text, plots and pages."""
