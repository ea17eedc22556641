"""The patches into nbgrader. docs/architecture.md lists each, with the test that guards it.

nbgrader has no setting for replacing a converter, and its own loop gives up on a misnamed
hand-in before any hook runs. So `start` is replaced, for courses whose config asks for it.
"""

import atexit
import gc
import os
import re
import sysconfig
from pkgutil import resolve_name
from typing import Any

from nbgrader import utils
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from traitlets.config import Config

from holdout.course import Course, Holdout, guard_every_gradebook, lost_marks, users_mistake
from holdout.errors import INTERRUPTED, Incomplete
from holdout.hook import export, formgrader


def install(config: Config) -> None:
    config.Holdout.enabled = True
    config.ExchangeFactory.setdefault("release_feedback", "holdout.hook.exchange.ReleaseFeedback")
    config.ExchangeFactory.setdefault("collect", "holdout.hook.exchange.Collect")
    # nbgrader runs `alembic` to make a gradebook, also when this environment is not activated.
    scripts = sysconfig.get_path("scripts")
    if scripts not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])


def _replace_start(cls: type[Any], function: str) -> None:
    stock_start = cls.start

    def start(app: Any) -> None:
        # One Formgrader can serve several courses, and only some may have Holdout on.
        if not Holdout(parent=app).enabled:
            return stock_start(app)
        try:
            with Course.of(app).sharing():
                if loss := lost_marks(Course.of(app)):
                    app.log.warning("%s", loss)
                resolve_name(function)(app)
        except Incomplete as error:
            raise NbGraderException(str(error)) from error
        except KeyboardInterrupt:
            app.log.error(INTERRUPTED)
            raise SystemExit(130) from None
        except Exception as error:
            if not (cause := users_mistake(error)):
                raise
            app.log.error("%s", cause)
            raise NbGraderException(cause) from error

    cls.start = start


def _parse_utc(time: Any, stock: Any = utils.parse_utc) -> Any:
    """Stock takes the -0500 of a due date for seconds, but reads it rightly with no space."""
    return stock(re.sub(r" (?=[-+][\d:]+$)", "", time) if isinstance(time, str) else time)


_replace_start(Autograde, "holdout.grading.batch:autograde")
_replace_start(GenerateAssignment, "holdout.hook.releasing:generate_assignment")
_replace_start(GenerateFeedback, "holdout.pages.feedback.batch:generate_feedback")
export.patch()
formgrader.patch()
utils.parse_utc = _parse_utc
guard_every_gradebook()

# Collecting nbgrader's modules at exit takes a tenth of a short command's time.
atexit.register(gc.freeze)
