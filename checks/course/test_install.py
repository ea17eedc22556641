"""An import that is cut short at any point leaves each attempt whole, and is finished later."""

import contextlib
import errno
import itertools
import os
import pathlib

import pytest
from courses import LAB, copy_course
from disk import make_zip
from rounds import configure, handed_in, holdout, work

from holdout.course import reconcile
from holdout.course.submissions.receipts import imports_folder, read_receipt

NAME = "Lab_a_attempt_2027-03-0{}-10-00-00_lab.ipynb"


def state(course):
    reconcile(course, LAB)
    return handed_in(course), read_receipt(course, LAB, "a")


@pytest.mark.parametrize(
    "fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")], ids=repr
)
def test_a_fault_at_each_write_and_rename(course, tmp_path, monkeypatch, fault):
    course = configure(course, "c.Deadlines.timezone = 'UTC'")
    first, second = (
        make_zip(tmp_path / f"{day}.zip", {NAME.format(day): work(course, why=f"Day {day}.")})
        for day in (1, 2)
    )
    holdout(course, "import", LAB, first)
    start, before = copy_course(course, tmp_path / "start"), state(course)
    holdout(course, "import", LAB, second)
    after = state(course)

    for number in itertools.count():
        trial, calls = copy_course(start, tmp_path / str(number)), itertools.count()

        def failing(real, number=number, calls=calls):
            def call(*args):
                if next(calls) == number:
                    raise fault
                return real(*args)

            return call

        with monkeypatch.context() as patch:
            for owner, name in [(os, "rename"), (os, "replace"), (pathlib.Path, "write_bytes")]:
                patch.setattr(owner, name, failing(getattr(owner, name)))
            with contextlib.suppress(AssertionError):  # Not every write is needed.
                holdout(trial, "import", LAB, second, status=1)
        if next(calls) <= number:
            break  # Every point has been tried.
        assert state(trial) in (before, after)
        holdout(trial, "import", LAB, second)
        assert state(trial) == after
        assert len(list((imports_folder(trial, LAB) / "a").glob("*/lab.ipynb"))) == 1
    assert number >= 6


def test_an_empty_receipt_is_made_again(course, tmp_path):
    download = make_zip(tmp_path / "in.zip", {NAME.format(1): work(course)})
    holdout(course, "import", LAB, download)
    whole = state(course)
    (imports_folder(course, LAB) / "a" / "receipt.json").write_text("")
    holdout(course, "grade", LAB)
    holdout(course, "import", LAB, download)
    assert state(course) == whole
