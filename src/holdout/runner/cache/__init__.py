"""Work that is the same for every student, done once."""
