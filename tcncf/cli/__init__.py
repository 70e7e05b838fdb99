"""The `tcncf` command."""
