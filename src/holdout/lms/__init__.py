"""A grading round: work in from an LMS, marks and feedback back to it."""
