"""`nbgrader release_feedback` for a class whose work came in more ways than one."""

from nbgrader.exchange.default import ExchangeReleaseFeedback

from holdout.course import EXCHANGE_FILES, Course


class ReleaseFeedback(ExchangeReleaseFeedback):
    """Stock stops at the first student without the secret that the exchange gives each hand-in."""

    def copy_files(self) -> None:
        directory, course = self.coursedir, Course(self.coursedir, self.config)
        excluded = directory.student_id_exclude
        elsewhere = [
            student
            for lab, student in course.find(
                "feedback", directory.assignment_id, directory.student_id or "*"
            )
            if not all(
                (course.folder("feedback", lab, student) / name).exists() for name in EXCHANGE_FILES
            )
        ]
        if elsewhere:
            self.log.warning(
                "Not through the exchange, so return their feedback with `holdout export`: %s",
                ", ".join(elsewhere),
            )
        directory.student_id_exclude = ",".join(filter(None, [excluded, *elsewhere]))
        try:
            super().copy_files()
        finally:
            directory.student_id_exclude = excluded
