"""How each LMS names the files in its download, and which LMS a download is from."""

import contextlib
import math
import posixpath
import re
from collections.abc import Callable, Container
from dataclasses import replace
from datetime import datetime
from statistics import median

from holdout.archives import ListedFile
from holdout.errors import HoldoutError
from holdout.lms.unpacking import stays_inside
from holdout.lms.uploads import Download, Sender, Upload
from holdout.notebook.files import is_notebook

Reader = Callable[[ListedFile], Upload | None]

_MAX_NOTE_BYTES = 10 << 20
_FOLDERS = r"(?:[^/]*/)*?"
_CANVAS = re.compile(
    _FOLDERS + r"(?P<prefix>(?:(?P<anon_late>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?:(?P<name>[^/ ]*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+))"
    r"_(?:(?P<serial>\d{1,20})_|(?=(?:text|link)\.html$)))(?P<file>.+)"
)
_MORE_NUMBERS = re.compile(r"(?P<serial>\d{1,20})_(?P<file>.+)|(?:text|link)\.html")
_MOODLE = re.compile(
    _FOLDERS + r"(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
)
_BLACKBOARD = re.compile(
    _FOLDERS + r"(?P<prefix>(?P<head>[^/]+?_[^/]+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5}))"
    r"(?:\.txt|_(?P<file>.+))"
)
_BRIGHTSPACE = re.compile(
    _FOLDERS + r"(?P<prefix>(?P<id>\d+)-\d+ ?- (?P<who>[^/]+?)(?: ?- |_)"
    r"(?P<time>(?:(?!- )[^/_])*?(?<![A-Za-z\d])\d{4}(?!\d| ?- )[^/]+?))(?: ?- |/)(?P<file>.+)"
)


def _canvas(entry: ListedFile) -> Upload | None:
    if not (match := _CANVAS.fullmatch(entry.name)):
        return None
    parts = match.groupdict("")
    sender = Sender(parts["name"], lms_id=parts["id"], anonymous=parts["anonymous"])
    serial, late = int(parts["serial"] or 0), bool(parts["late"] or parts["anon_late"])
    download = f"{entry.source}/{entry.name[: match.start('prefix')]}"
    return Upload(
        entry, sender, parts["file"], parts["prefix"], serial, late=late, download=download
    )


def _past_numbered_names(uploads: list[Upload], known_ids: Container[str]) -> list[Upload]:
    """Three numbers in a row start with a group's, as in team_3_, or end with a file's."""
    readings = [(upload, _one_number_on(upload)) for upload in uploads]
    plain = [_sizes(upload) for upload, other in readings if not other and upload.sender.lms_id]
    usual = [median(sizes) for sizes in zip(*plain, strict=True)]

    def choose(first: Upload, second: Upload) -> Upload:
        if (first.sender.lms_id in known_ids) != (second.sender.lms_id in known_ids):
            return first if first.sender.lms_id in known_ids else second
        if usual:  # One class's numbers are of much the same size.
            return min(first, second, key=lambda upload: math.dist(_sizes(upload), usual))
        return second if int(first.sender.lms_id) < min(100, first.serial) else first

    return [choose(upload, other) if other else upload for upload, other in readings]


def _one_number_on(upload: Upload) -> Upload | None:
    match, sender = _MORE_NUMBERS.fullmatch(upload.file), upload.sender
    if not (match and upload.serial and sender.lms_id) or upload.late:
        return None
    parts = match.groupdict("")
    return replace(
        upload,
        sender=Sender(f"{sender.name}_{sender.lms_id}", lms_id=str(upload.serial)),
        file=parts["file"] or upload.file,
        feedback_prefix=upload.feedback_prefix + (parts["serial"] and f"{parts['serial']}_"),
        serial=int(parts["serial"] or 0),
    )


def _sizes(upload: Upload) -> tuple[float, float]:
    return math.log(int(upload.sender.lms_id) + 1), math.log(upload.serial + 1)


def moodle_prefix(name: str, participant: str) -> str:
    """With the last underscore, which Moodle before 4.1 writes and later versions accept."""
    name = re.sub(r"[_/\\]", " ", name) or "Participant"
    return f"{name}_{participant}_assignsubmission_file_/"


def _moodle(entry: ListedFile) -> Upload | None:
    if not (match := _MOODLE.fullmatch(entry.name)):
        return None
    sender = Sender(match["name"], participant=match["id"])
    prefix = moodle_prefix(match["name"], match["id"])
    download = f"{entry.source}/{entry.name[: match.start('name')]}"
    return Upload(entry, sender, match["file"], prefix, download=download)


def _blackboard(entry: ListedFile) -> Upload | None:
    """The sender is "<title>_<login>" for now, since both may hold underscores."""
    if match := _BLACKBOARD.fullmatch(entry.name):
        with contextlib.suppress(ValueError):
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
            sender = Sender(logins=(match["head"],))
            return Upload(entry, sender, match["file"] or "", match["prefix"] + "_", time=time)
    return None


def _with_blackboard_logins(uploads: list[Upload]) -> list[Upload]:
    """Each attempt's .txt starts "Name: First Last (login)", which also gives the title away."""
    names, titles = {}, set()
    for upload in uploads:
        if not upload.file and upload.entry.size < _MAX_NOTE_BYTES:
            line = (
                upload.entry.read().decode("utf-8-sig", "replace").partition("\n")[0][:500].strip()
            )
            head, match = upload.sender.key, re.fullmatch(r"[^:]*: *(.*?) *\(([^()]+)\)", line)
            if match and head.endswith(f"_{match[2]}"):
                names[head] = match[1]
                titles.add(head.removesuffix(f"_{match[2]}"))

    def sender(head: str) -> Sender:
        cuts = [(head[:i], head[i + 1 :]) for i, letter in enumerate(head) if letter == "_"]
        logins = [login for title, login in cuts if title in titles] or [cut[1] for cut in cuts]
        return Sender(names.get(head, ""), logins=tuple(logins))

    return [replace(upload, sender=sender(upload.sender.key)) for upload in uploads]


def _brightspace(entry: ListedFile) -> Upload | None:
    if not (match := _BRIGHTSPACE.fullmatch(entry.name)):
        return None
    # A file's name has no colon: "105 PM" is five past one.
    dated = re.sub(r"(?i)(?<=\d)[_.]?(\d\d)(\s[AP]M)?$", r":\1\2", match["time"])
    # Some sites put the university's id, or the login, before the name.
    *ids, name = re.split(" ?- ", match["who"], maxsplit=1)
    if ids and " " in ids[0]:
        ids, name = [], match["who"]
    sender = Sender(name, lms_id=match["id"], logins=tuple(ids))
    return Upload(entry, sender, match["file"], match["prefix"] + " - ", dated=dated)


def _plain(entries: list[ListedFile]) -> Reader:
    top = posixpath.commonpath([posixpath.dirname(e.name) for e in entries if is_notebook(e.name)])

    def read(entry: ListedFile) -> Upload | None:
        folder, file = posixpath.split(entry.name)
        if folder != top or not is_notebook(file):
            return None
        stem = file[: file.lower().rindex(".ipynb")]
        return Upload(entry, Sender(stem, logins=(stem,)), file)

    return read


def _custom(pattern: str) -> Reader:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise HoldoutError(f"--pattern is no regular expression: {error}.") from error
    if not {"login", "lms_id"} & compiled.groupindex.keys():
        raise HoldoutError("--pattern needs a group (?P<login>...) or (?P<lms_id>...).")

    def read(entry: ListedFile) -> Upload | None:
        parts = match.groupdict("") if (match := compiled.fullmatch(entry.name)) else {}
        logins = (parts["login"],) if parts.get("login") else ()
        sender = Sender(parts.get("name", ""), parts.get("lms_id", ""), logins=logins)
        file = parts.get("file") or posixpath.basename(entry.name)
        return Upload(entry, sender, file, late=bool(parts.get("late"))) if sender.key else None

    return read


# Canvas's pattern is the loosest, so it comes last and loses a tie.
_READERS = {
    "Moodle": _moodle,
    "Blackboard": _blackboard,
    "Brightspace": _brightspace,
    "Canvas": _canvas,
}
PLAIN = "plain notebooks"


def read_download(
    entries: list[ListedFile], pattern: str | None, known_ids: Container[str]
) -> Download:
    """`known_ids` are the LMS's numbers for the class, as far as the course has learnt them."""
    safe = dict.fromkeys(each for each in entries if each.regular and stays_inside(each.name))
    lms, uploads = _recognise(list(safe), pattern)
    if lms == "Blackboard":
        uploads = _with_blackboard_logins(uploads)
    elif lms == "Canvas":
        uploads = _past_numbered_names(uploads, known_ids)
    read, left_out = {upload.entry for upload in uploads}, []
    for entry in entries:
        is_index = lms == "Brightspace" and entry.name.endswith("index.html")
        if entry not in safe:
            left_out.append((entry.name, "it is a link, or its path is not safe"))
        elif entry not in read and not is_index:
            left_out.append((entry.name, "its name does not tell whose it is"))
    return Download(lms, [upload for upload in uploads if upload.file], left_out)


def _recognise(entries: list[ListedFile], pattern: str | None) -> tuple[str, list[Upload]]:
    """The format whose names most files have, and those files."""
    readers = {"your pattern": _custom(pattern)} if pattern else _READERS
    found = {lms: list(filter(None, map(read, entries))) for lms, read in readers.items()}
    lms = max(found, key=lambda lms: len(found[lms]))
    notebooks = sum(is_notebook(entry.name) for entry in entries)
    if not pattern and len(found[lms]) <= notebooks / 2 and notebooks:
        plain = list(filter(None, map(_plain(entries), entries)))
        if len(plain) > 2 * len(found[lms]) or not found[lms]:
            return PLAIN, plain
    return lms, found[lms]
