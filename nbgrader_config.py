import runpy

import holdout

c = get_config()
holdout.switch_on(c)

c.CourseDirectory.course_id = "holdout"
c.Execute.timeout = 90  # For a cell. Lab 3 fits five models in one.
c.ClearSolutions.code_stub = {"python": "# TODO: your code here"}


def challenge_rows(root):
    return runpy.run_path(str(root / "staff" / "challenge.py"))["judge_files"](root)


c.Holdout.judge_files = {"5-challenge": challenge_rows}
