"""One Canvas assignment on the loopback interface, written from Canvas's documentation and source.

Files live on a second server, as they do in a real Canvas, and that one must never see the token.
"""

import contextlib
import email.policy
import itertools
import json
import re
import threading
from dataclasses import dataclass
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

TOKEN = "7~not-a-real-token"
TEACHER = 1
PAGE_SIZE = 2
ASSIGNMENT = "/api/v1/courses/5/assignments/8"


@dataclass
class Fault:
    """`kind` is a status, "silence", "cut" in mid-answer, or "lost" after the change is made."""

    request: str  # A pattern for "METHOD /path?query".
    kind: int | str
    times: int = 1


class Canvas:
    def __init__(self):
        self.assignment = {
            "id": 8,
            "course_id": 5,
            "name": "Lab",
            "points_possible": 14.0,
            "grading_type": "points",
            "due_at": "2027-03-03T16:00:00Z",
            "group_category_id": None,
            "grade_group_students_individually": False,
        }
        self.late_percent = None  # Of the points, once for each late submission.
        self.scheme = {}  # For the name of each letter grade, its share of the points.
        self.upload_status = 303
        self.bucket = 0  # Canvas throttles from 600 on. It holds 800, and drains by 10 a second.
        self.test_student, self.inactive = None, set()
        self.submissions, self.groups, self.files, self.faults = {}, {}, {}, []
        self.requests, self.storage_requests, self._group_comments = [], [], set()
        self.closing, self._ids = threading.Event(), itertools.count(9001)

    @contextlib.contextmanager
    def running(self):
        servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        self.origin, self.storage = (f"http://127.0.0.1:{each.server_port}" for each in servers)
        self.url, self.calls_itself = f"{self.origin}/courses/5/assignments/8", self.origin
        for server, answer in zip(servers, (self._answer, self._store), strict=True):
            server.canvas, server.answer = self, answer
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield self
        finally:
            self.closing.set()
            for server in servers:
                server.shutdown()
                server.server_close()

    def student(self, login):
        """Their submission, which exists from the start."""
        user = 101 + len(self.submissions)
        empty = {
            **dict.fromkeys(["attempt", "submitted_at", "entered_score", "grader_id", "excused"]),
            "assignment_id": 8,
            "user_id": user,
            "user": {"id": user, "login_id": login, "sortable_name": f"{login}, Student"},
            "late_policy_status": None,
            "group": {"id": None, "name": None},
            "cached_due_date": self.assignment["due_at"],
            "grade_matches_current_submission": True,
            "submission_comments": [],
            "submission_history": [],
        }
        return self.submissions.setdefault(login, empty)

    def set_groups(self, **groups):
        self.assignment["group_category_id"] = 3
        self.groups = {n: (name, members) for n, (name, members) in enumerate(groups.items(), 31)}
        for member in itertools.chain(*groups.values()):
            self.student(member)

    def hand_in(self, login, content, at="2027-03-03T12:00:00Z", name="lab.ipynb"):
        """Returns the name that the file has in Canvas's zip."""
        file = self._file(name, content.encode())
        group, members = self._group_of(login)
        for each in map(self.student, members):
            attempt = {"attempt": (each["attempt"] or 0) + 1, "submitted_at": at}
            each["submission_history"].append(attempt | {"attachments": [file]})
            each.update(each["submission_history"][-1], group=group, late_policy_status=None)
            each["grade_matches_current_submission"] = each["entered_score"] is None
        return f"{login}student_{self.student(login)['user_id']}_{file['id']}_{name}"

    def grade(self, login, score):
        for member in self._graded_with(login):
            if member == login or not self.student(member)["excused"]:
                self.student(member).update(entered_score=score, grader_id=TEACHER, excused=False)
                self.student(member)["grade_matches_current_submission"] = True
                self.student(member)["group"] = self._group_of(member)[0]

    def comment(self, login, text, author=TEACHER, files=(), to_group=False):
        group, members = self._group_of(login)
        for each in map(self.student, members if to_group else [login]):
            comment = {"id": next(self._ids), "author_id": author, "comment": text}
            each["submission_comments"].append(comment | {"attachments": list(files)})
            each["group"] = group
            if to_group and group["id"]:
                self._group_comments.add(comment["id"])

    def set_lateness(self, login, status, seconds=None):
        for member in self._graded_with(login):
            self.student(member).update(late_policy_status=status, seconds_late_override=seconds)

    def scores(self):
        return {login: self._shown(each, [])["score"] for login, each in self.submissions.items()}

    def pages(self, login):
        """The name and text of each file in the comments that SpeedGrader shows."""
        comments = self.student(login)["submission_comments"]
        if self._grades_groups_as_one():
            comments = [each for each in comments if each["id"] in self._group_comments]
        files = (self.files[file] for each in comments for file in each["attachments"])
        return [(name, content.decode()) for name, content in files]

    def _grades_groups_as_one(self):
        alone = self.assignment["grade_group_students_individually"]
        return self.assignment["group_category_id"] and not alone

    def _graded_with(self, login):
        return self._group_of(login)[1] if self._grades_groups_as_one() else [login]

    def _group_of(self, login):
        for number, (name, members) in self.groups.items():
            if login in members:
                return {"id": number, "name": name}, members
        return {"id": None, "name": None}, [login]

    def _file(self, name, content):
        self.files[number := next(self._ids)] = name, content
        url = f"{self.origin}/files/{number}/download?verifier=signed"
        return {"id": number, "display_name": name, "size": len(content), "url": url}

    def _shown(self, submission, include):
        optional = {"user", "group", "submission_comments", "submission_history"} - {*include}
        shown = {key: value for key, value in submission.items() if key not in optional}
        time, due, score = (shown[k] for k in ("submitted_at", "cached_due_date", "entered_score"))
        seconds, status = _seconds_late(time, due), shown["late_policy_status"]
        late = status == "late" if status else seconds > 0
        override = shown.pop("seconds_late_override", None)
        shown["seconds_late"] = (override or 0) if status == "late" else seconds
        if "submission_history" in shown:
            shown["submission_history"] = [
                each | {"late": _seconds_late(each["submitted_at"], due) > 0}
                for each in shown["submission_history"]
            ]
        deducted = None
        if late and self.late_percent and score is not None:
            deducted = self.assignment["points_possible"] * self.late_percent / 100
        score = score if deducted is None else score - deducted
        return shown | {"late": late, "points_deducted": deducted, "score": score}

    def _paged(self, path, query, items):
        page = int(query.get("page", ["1"])[0])
        link = f"{self.calls_itself}{path}?{urlencode(query | {'page': page + 1}, doseq=True)}"
        more = {"Link": f'<{link}>; rel="next"'} if page * PAGE_SIZE < len(items) else {}
        return 200, items[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], more

    def _answer(self, method, path, query, headers, body):
        self.requests.append(f"{method} {path}")
        if headers["Authorization"] != f"Bearer {TOKEN}":
            errors = {"errors": [{"message": f"Invalid: {headers['Authorization']}"}]}
            return 401, errors, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
        if self.bucket + 50 >= 600:  # Each request reserves 50.
            return 403, b"403 Forbidden (Rate Limit Exceeded)\n", {}
        include = query.get("include[]", [])
        if path == ASSIGNMENT:
            return 200, self.assignment, {}
        if path == f"{ASSIGNMENT}/submissions":
            active = (each for who, each in self.submissions.items() if who not in self.inactive)
            return self._paged(path, query, [self._shown(each, include) for each in active])
        if path == "/api/v1/courses/5/enrollments":
            return self._paged(path, query, list(self._enrolments(query)))
        if match := re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)(/comments/files)?", path):
            login, form = list(self.submissions)[int(match[1]) - 101], parse_qs(body.decode())
            if match[2]:
                ticket = {
                    "upload_url": f"{self.storage}/up",
                    "upload_params": {"key": form["name"][0]},
                }
                return 200, ticket, {}
            if method == "PUT" and not self._update(login, form):
                return 400, {"errors": {"attempt": [{"message": "is too large"}]}}, {}
            return 200, self._shown(self.student(login), include), {}
        if path == "/api/v1/courses/5/late_policy" and self.late_percent is not None:
            policy = {"late_submission_deduction": self.late_percent}
            return 200, {"late_policy": policy | {"late_submission_deduction_enabled": True}}, {}
        if path == "/api/v1/group_categories/3/groups":
            return self._paged(
                path, query, [{"id": n, "name": g[0]} for n, g in self.groups.items()]
            )
        if match := re.fullmatch(r"/api/v1/groups/(\d+)/users", path):
            members = self.groups[int(match[1])][1]
            return self._paged(path, query, [self.student(each)["user"] for each in members])
        if match := re.fullmatch(r"/files/(\d+)/download", path):
            return 302, b"", {"Location": f"{self.storage}/files/{match[1]}?sf_verifier=signed"}
        if match := re.fullmatch(r"/api/v1/files/(\d+)(/create_success)?", path):
            return 200, {"id": int(match[1]), "url": f"{self.origin}/files/{match[1]}"}, {}
        return 404, {"errors": [{"message": "The specified resource does not exist."}]}, {}

    def _enrolments(self, query):
        for login, each in self.submissions.items():
            kind = "StudentViewEnrollment" if login == self.test_student else "StudentEnrollment"
            state = "inactive" if login in self.inactive else "active"
            if kind in query.get("type[]", [kind]) and state in query.get("state[]", [state]):
                user = {"user_id": each["user_id"], "user": each["user"]}
                yield user | {"type": kind, "enrollment_state": state}

    def _update(self, login, form):
        """Whether the comment was taken. The grade is saved before that is known."""
        field = {name: values[0] for name, values in form.items()}.get
        grade = field("submission[posted_grade]")
        if grade in self.scheme and field("prefer_points_over_scheme") != "true":
            grade = self.scheme[grade] * self.assignment["points_possible"]
        self.grade(login, float(grade))
        if status := field("submission[late_policy_status]"):
            self.set_lateness(login, status, int(field("submission[seconds_late_override]", 0)))
        to_group = field("comment[group_comment]") == "true"
        members = map(self.student, self._group_of(login)[1] if to_group else [login])
        if any(int(field("comment[attempt]", 0)) > (each["attempt"] or 1) for each in members):
            return False
        files = list(map(int, form["comment[file_ids][]"]))
        self.comment(login, field("comment[text_comment]"), files=files, to_group=to_group)
        return True

    def _store(self, method, path, query, headers, body):
        self.storage_requests.append((method, path, headers["Authorization"]))
        if path.startswith("/files/"):  # Canvas's domain for files, which redirects once more.
            return 302, b"", {"Location": f"/stored/{path.rpartition('/')[2]}?signature=signed"}
        if method == "GET":
            return 200, self.files[int(path.rpartition("/")[2])][1], {}
        head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
        key, file = email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts()
        stored = self._file(key.get_content(), file.get_payload(decode=True))
        if self.upload_status == 201:
            return 201, b"", {"Location": f"{self.origin}/api/v1/files/{stored['id']}"}
        return 303, b"", {"Location": f"{self.origin}/api/v1/files/{stored['id']}/create_success"}


def _seconds_late(time, due):
    if not (time and due):
        return 0
    return max(0, int((datetime.fromisoformat(time) - datetime.fromisoformat(due)).total_seconds()))


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        canvas, url = self.server.canvas, urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        fault = self._fault()
        if fault == "silence":
            canvas.closing.wait()
            return
        if isinstance(fault, int):
            status, headers = fault, {}
            content = b"403 Forbidden (Rate Limit Exceeded)" if fault in (403, 429) else {}
        else:
            request = self.command, url.path, parse_qs(url.query), self.headers, body
            status, content, headers = self.server.answer(*request)
        if fault == "lost":
            return
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_GET = do_POST = do_PUT = _serve

    def _fault(self):
        for fault in self.server.canvas.faults:
            if fault.times and re.search(fault.request, f"{self.command} {self.path}"):
                fault.times -= 1
                return fault.kind
        return None

    def log_message(self, *words):
        pass
