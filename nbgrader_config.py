import holdout

c = get_config()
holdout.switch_on(c)

c.CourseDirectory.course_id = "holdout"
c.ClearSolutions.code_stub = {"python": "# TODO: your code here"}
