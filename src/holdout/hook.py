"""The one place that reaches into nbgrader.

nbgrader has no setting for replacing a converter, and its own loop gives up on a misnamed
hand-in before any hook runs. So `start` is replaced, for courses whose config asks for it.
"""

import atexit
import functools
import gc
import os
import sysconfig
from collections.abc import Callable
from importlib import import_module

from nbgrader.api import Student
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.converters.base import BaseConverter
from sqlalchemy import event
from sqlalchemy.engine import Connection
from traitlets.config import Config

from holdout.gitguard import guard_database
from holdout.settings import Holdout


def install(config: Config) -> None:
    config.Holdout.enabled = True
    config.ExchangeFactory.setdefault("release_feedback", "holdout.lms.exchange.ReleaseFeedback")
    # nbgrader runs `alembic` to make a gradebook, also when this environment is not activated.
    scripts = sysconfig.get_path("scripts")
    if scripts not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])


def _start_with(module: str, function: str) -> Callable[[BaseConverter], None]:
    def start(converter: BaseConverter) -> None:
        # One Formgrader can serve several courses, and only some may have Holdout on.
        if Holdout(parent=converter).enabled:
            getattr(import_module(module), function)(converter)
        else:
            BaseConverter.start(converter)

    return start


Autograde.start = _start_with("holdout.engine.batch", "autograde")
GenerateFeedback.start = _start_with("holdout.feedback.batch", "generate_feedback")

# Collecting nbgrader's modules at exit takes a tenth of a short command's time.
atexit.register(gc.freeze)

_guard_once = functools.cache(guard_database)


@event.listens_for(Student, "before_insert")
def _keep_students_out_of_git(mapper: object, connection: Connection, student: Student) -> None:
    """Covers `nbgrader db student add`, Formgrader and whatever else adds a student."""
    _guard_once(connection.engine.url)
