"""Formgrader's marks: each belongs to the answer that its page showed, and is backed up."""

import json
import logging
from typing import Any

from nbgrader import utils
from nbgrader.apps import api
from nbgrader.converters import NbGraderException
from nbgrader.server_extensions.formgrader import apihandlers
from tornado.web import RequestHandler

from holdout.course import Course, Holdout, back_up_soon, fingerprints_of, hold_unless_given_for

_SHOWN = "holdout_answer"  # The page sends back all that it was told about a mark.
_NAMED = f"{NbGraderException.__module__}.NbGraderException: "


def patch() -> None:
    api.capture_log = _capture_log
    apihandlers.GradeCollectionHandler.write = _write_with_answers
    apihandlers.GradeHandler.write = _write_after_checking_answer
    apihandlers.GradeHandler.on_finish = apihandlers.CommentHandler.on_finish = _back_up


def _course(handler: Any) -> Course | None:
    course = Course(handler.coursedir, handler.api.config)
    return course if course.settings.enabled else None


def _write_with_answers(handler: Any, reply: Any) -> None:
    if handler.get_status() == 200 and (course := _course(handler)):
        grades = json.loads(reply)
        shown = fingerprints_of(course, [grade["id"] for grade in grades])
        reply = json.dumps([grade | {_SHOWN: shown.get(grade["id"])} for grade in grades])
    RequestHandler.write(handler, reply)


def _write_after_checking_answer(handler: Any, reply: Any) -> None:
    saved = handler.request.method == "PUT" and handler.get_status() == 200
    if saved and (course := _course(handler)) and (shown := handler.get_json_body().get(_SHOWN)):
        grade = json.loads(reply)
        if hold_unless_given_for(course, grade["id"], str(shown)):
            reply = json.dumps(grade | {"needs_manual_grade": True})
    RequestHandler.write(handler, reply)


def _back_up(handler: Any) -> None:
    if handler.request.method == "PUT" and (course := _course(handler)):
        back_up_soon(course)


def _capture_log(app: Any, *options: Any) -> dict[str, Any]:
    """Formgrader shows every failure as a traceback. Ours have named their cause in the log."""
    if not Holdout(parent=app).enabled:
        return utils.capture_log(app, *options)
    app.log.addFilter(for_staff := lambda record: record.levelno > logging.DEBUG)
    try:
        result = utils.capture_log(app, *options)
    finally:
        app.log.removeFilter(for_staff)
    if f"\n{_NAMED}" in result.get("error", ""):
        del result["error"]
    return result
