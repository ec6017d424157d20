"""Many configurations: choosing them, running them, and saying which is really better."""
