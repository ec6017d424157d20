"""Many configurations: choosing them, running them, and writing their leaderboard."""
