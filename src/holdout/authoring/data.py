"""`holdout data`: swaps a lab's bundled data for the originals that `staff/data.toml` lists."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import pooch
from msgspec import Meta, Struct

from holdout.course import Course, labs_with_marks, read_toml
from holdout.errors import HoldoutError
from holdout.files import replace_file
from holdout.grading.expected import release_lab, store_expected

MANIFEST = Path("staff", "data.toml")
NOTE = "ORIGINAL.md"  # Stands in a lab's data folder while that holds the originals.

Files = dict[str, bytes | None]  # By name in the data folder. None: there is no such file.


class Original(Struct, frozen=True, forbid_unknown_fields=True):
    lab: str
    file: Annotated[str, Meta(pattern=r"^\w[\w .-]*$")]
    url: Annotated[str, Meta(pattern="^https?://")]
    sha256: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")]  # Of the download.
    member: str | None = None  # The file's name inside the download, if that is a zip.


def read_manifest(course: Course) -> dict[str, list[Original]]:
    path = course.root / MANIFEST
    if not path.exists():
        raise HoldoutError(f"This course lists no data to download: there is no {MANIFEST}.")
    found = read_toml(path, Original, "lab")
    try:
        return {course.require_lab(e.lab): [o for o in found if o.lab == e.lab] for e in found}
    except HoldoutError as error:
        raise HoldoutError(f"In {MANIFEST}: {error}") from error


def use_originals(course: Course, lab: str, originals: list[Original]) -> bool:
    """Whether anything changed."""
    files: Files = {each.file: _download(course, each) for each in originals}
    with course.changing(lab):
        current = _read(_data(course, lab), files)
        if current == files:
            return False
        refuse_if_submitted(course, lab)
        if not (_data(course, lab) / NOTE).exists():
            _write(_kept(course, lab), current)
        rows = "".join(f"- `{each.file}`: <{each.url}>\n" for each in originals)
        files[NOTE] = f"This folder holds the original data, not the bundled.\n\n{rows}".encode()
        _switch(course, lab, files)
    return True


def use_bundled(course: Course, lab: str, originals: list[Original]) -> bool:
    with course.changing(lab):
        if not (_data(course, lab) / NOTE).exists():
            return False
        refuse_if_submitted(course, lab)
        if not _kept(course, lab).exists():
            raise HoldoutError(
                "The data was switched in another copy of the course, so the bundled files were "
                "not kept here. Restore them from git."
            )
        _switch(course, lab, _read(_kept(course, lab), [NOTE, *(each.file for each in originals)]))
    return True


def _download(course: Course, original: Original) -> bytes:
    pooch.get_logger().setLevel("WARNING")
    sha256 = original.sha256.lower()
    try:
        path = pooch.retrieve(
            original.url,
            known_hash=sha256,
            fname=sha256,
            path=course.state / "data" / "downloads",
            downloader=pooch.HTTPDownloader(progressbar=True, timeout=30),
        )
    except ValueError as error:
        raise HoldoutError(
            f"{original.url} does not have the checksum in {MANIFEST}. The file has changed, "
            "or something else answered, such as a network's login page. The data is as it was."
        ) from error
    except OSError as error:  # All of the requests library's errors are.
        response = getattr(error, "response", None)
        cause = "Are you offline?" if response is None else f"It answers {response.status_code}."
        raise HoldoutError(
            f"{original.url} could not be downloaded. {cause} The data is as it was."
        ) from error
    if original.member is None:
        return Path(path).read_bytes()
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(original.member)
    except (KeyError, zipfile.BadZipFile) as error:
        raise HoldoutError(f"{original.url} is not a zip that holds {original.member}.") from error


def refuse_if_submitted(course: Course, lab: str) -> None:
    if lab in labs_with_marks(course) or course.students("submitted", lab):
        raise HoldoutError(
            "It has submissions, so its data stays as it is: "
            "they must be graded on the data that the students had."
        )


def _switch(course: Course, lab: str, files: Files) -> None:
    folder = _data(course, lab)
    before = _read(folder, files)
    try:
        _write(folder, files)
        release_lab(course, lab)
    except BaseException:
        _write(folder, before)
        store_expected(course, lab)
        raise


def _read(folder: Path, names: Iterable[str]) -> Files:
    return {n: (folder / n).read_bytes() if (folder / n).exists() else None for n in names}


def _write(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            replace_file(folder / name, content)


def _data(course: Course, lab: str) -> Path:
    return course.folder("source", lab) / "data"


def _kept(course: Course, lab: str) -> Path:
    return course.state / "data" / "bundled" / lab
