import functools
import os
import sys

import nbgrader.api

os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
# nbgrader starts a process to ask for this constant each time it makes a gradebook.
nbgrader.api.get_alembic_version = functools.cache(nbgrader.api.get_alembic_version)
