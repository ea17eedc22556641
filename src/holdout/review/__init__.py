"""`holdout review`: marking by hand, one question at a time."""
