"""From a test's outputs to its points, and to words that explain them."""
