"""Stage 4: train every fold's members, stacked, in one compiled loop."""
