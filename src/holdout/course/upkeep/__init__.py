"""Backups, git, and the end of a term."""
