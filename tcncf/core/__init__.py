"""What every other folder shares."""
