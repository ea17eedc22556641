"""Finds each of the assignment's notebooks among the submitted files."""

import posixpath
from dataclasses import dataclass, replace

from nbformat import NotebookNode

from holdout.course import EXCHANGE_FILES
from holdout.errors import Unreadable
from holdout.notebook.files import may_be_notebook
from holdout.notebook.record import Repair
from holdout.notebook.regions import Regions
from holdout.repair.identify import describe, has_its_ids, resemblance
from holdout.repair.notebook import Repaired, repair
from holdout.repair.parse import Submitted, parse
from holdout.repair.template import Template

MAX_NOTEBOOKS = 50
_USUAL = Regions()


@dataclass(frozen=True)
class Rebuilt:
    notebooks: dict[str, Repaired]  # Under the keys of `masters`.
    files: dict[str, bytes]  # The student's other files, as the notebook sees them.
    strangers: list[str]  # What is wrong with files that have only the name of a missing notebook.


def rebuild(
    files: dict[str, bytes],
    masters: dict[str, NotebookNode],
    keep_outputs: bool = False,
    regions: Regions = _USUAL,
) -> Rebuilt:
    """`masters` holds each notebook as released, with its hidden tests put back."""
    templates = {key: Template(master, regions) for key, master in masters.items()}
    copies: dict[str, dict[str, Submitted]] = {key: {} for key in masters}
    damaged, foreign, doubtful = {}, {}, {}
    for path in _candidates(files):
        try:
            submitted = parse(path, files[path])
        except Unreadable as error:
            damaged[path] = str(error)
            continue
        scores = {key: resemblance(submitted, template) for key, template in templates.items()}
        if fitting := [key for key in scores if scores[key]]:
            # Notebooks of one assignment may be near twins. Then the name decides.
            key = max(fitting, key=lambda key: scores[key] + 0.1 * _is_named_for(path, key))
            copies[key][path] = submitted
        elif named := [
            key
            for key, template in templates.items()
            if _is_named_for(path, key) and has_its_ids(submitted, template)
        ]:
            doubtful[path] = max(named, key=len), submitted
        else:
            foreign[path] = f"{path!r} {describe(submitted)}"
    unmatched = {key for key in masters if not copies[key]}
    for path, (key, submitted) in doubtful.items():
        if key in unmatched:
            copies[key][path] = submitted
    faults = damaged | foreign
    if not any(copies.values()):
        raise Unreadable(" ".join(list(faults.values())[:3]) or _nothing_in(files))

    notebooks, folders, strangers = {}, [], []
    for key, found in copies.items():
        own_faults = [fault for path, fault in damaged.items() if _is_named_for(path, key)]
        if found:
            repaired = {
                path: repair(each, templates[key], keep_outputs) for path, each in found.items()
            }
            own_faults = [
                faults[p] for p in faults if _is_named_for(p, key) and p.lower().endswith(".ipynb")
            ]
            path, notebooks[key] = _choose(key, found, repaired, own_faults)
            if path in doubtful:
                message = f"{path!r} has this notebook's name and ids, but its given cells differ."
                notebooks[key].repairs.insert(0, Repair(message, review=True))
            folders.append(posixpath.dirname(path))
            continue
        # A damaged file that is named for no other notebook may be this one.
        nameless = [damaged[p] for p in damaged if not any(_is_named_for(p, k) for k in masters)]
        if own_faults or nameless:
            raise Unreadable((own_faults or nameless)[0])
        strangers += [fault for path, fault in foreign.items() if _is_named_for(path, key)]
    taken = {path for found in copies.values() for path in found}
    others = {path: data for path, data in files.items() if path not in taken}
    others = _rerooted(others, folders, {_file_name(key) for key in masters})
    return Rebuilt(notebooks, others, strangers)


def _file_name(key: str) -> str:
    return key.removesuffix(".ipynb") + ".ipynb"


def _is_named_for(path: str, key: str) -> bool:
    return key.removesuffix(".ipynb").lower() in posixpath.basename(path).lower()


def _candidates(files: dict[str, bytes]) -> list[str]:
    paths = [path for path, data in sorted(files.items()) if may_be_notebook(path, data)]
    if len(paths) > MAX_NOTEBOOKS:
        raise Unreadable(f"it holds more than {MAX_NOTEBOOKS} notebooks.")
    return paths


def _nothing_in(files: dict[str, bytes]) -> str:
    names = sorted(files.keys() - set(EXCHANGE_FILES), key=lambda name: (name.count("/"), name))
    if not names:
        return "it holds no notebook, and no other file. Links and checkpoints are not read."
    listed = ", ".join(map(repr, names[:5])) + (" and more" if names[5:] else "")
    zipped = any(name.lower().endswith(".zip") for name in names)
    return f"it holds no notebook (.ipynb), only {listed}." + zipped * (
        " The zip is damaged, locked or without a notebook."
    )


def _choose(
    key: str, found: dict[str, Submitted], copies: dict[str, Repaired], faults: list[str]
) -> tuple[str, Repaired]:
    """The most answers win; then the right name, the top folder, and the last name in order."""
    name = _file_name(key)

    def rank(path: str) -> tuple:
        exact = posixpath.basename(path) == name
        return copies[path].answered, exact, -path.count("/"), len(path), path

    path = max(copies, key=rank)
    chosen, repairs = copies[path], []
    if path != name:
        if faults and not chosen.answered:
            raise Unreadable(faults[0])
        if not found[path].single_file:  # Its name was the instructor's choice, or Colab's.
            repairs.append(Repair(f"{path!r} was graded as {name!r}."))
        repairs += [Repair(f"{fault} It was passed over.", review=True) for fault in faults]
    if others := [other for other in copies if other != path]:
        message = (
            f"There were {len(copies)} copies of the notebook. {path!r} was graded, and not "
            f"{', '.join(map(repr, others))}: the most answers win, then the right name."
        )
        repairs.append(Repair(message, review=True))
    return path, replace(chosen, repairs=repairs + chosen.repairs)


def _rerooted(files: dict[str, bytes], folders: list[str], notebooks: set[str]) -> dict[str, bytes]:
    # A timestamp inside the student's own folder is the student's word, not the exchange's.
    kept = {name: files[name] for name in EXCHANGE_FILES if name in files}
    reserved = {*EXCHANGE_FILES, *notebooks}
    for folder in dict.fromkeys(folders):
        prefix = folder and folder + "/"
        names = {path.removeprefix(prefix): path for path in files if path.startswith(prefix)}
        tops = {name: name.partition("/")[0] for name in names}
        kept |= {name: files[path] for name, path in names.items() if tops[name] not in reserved}
        reserved |= set(tops.values())
    return kept
