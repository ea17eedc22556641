"""The class page, for staff."""
