"""Fails if the gradebook in the last commit holds a student. The one on disk may."""

import sqlite3
import subprocess
import sys

gradebook = sqlite3.connect(":memory:")
gradebook.deserialize(subprocess.check_output(["git", "show", "HEAD:gradebook.db"]))
(students,) = gradebook.execute("SELECT count(*) FROM student").fetchone()
if students:
    sys.exit(f"The committed gradebook.db holds {students} student(s). Take it out of the history.")
print("The committed gradebook.db holds no student.")
