"""Moved to `holdout.notebook.code`."""

from holdout.notebook.code import Code, Names, read_code

__all__ = ["Code", "Names", "read_code"]
