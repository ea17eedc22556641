"""Shuts a process in, and watches it from outside."""
