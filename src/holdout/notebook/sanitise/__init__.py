"""Makes a student's work inert.

Formgrader puts a notebook's HTML and Markdown into its own page as they are, and serves the files
beside it from its own origin, where a script would act with the grader's login.
"""

from holdout.notebook.sanitise.files import is_inert
from holdout.notebook.sanitise.markup import clean_for_page, clean_html
from holdout.notebook.sanitise.notebook import sanitise

__all__ = ["clean_for_page", "clean_html", "is_inert", "sanitise"]
