"""Due dates, when work came in, and the penalty that follows."""
