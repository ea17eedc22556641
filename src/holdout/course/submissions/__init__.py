"""What students handed in, when, and with whom."""
