"""This course's own labs, after `holdout data`."""

import shutil
import tomllib

import pytest
from courses import REPOSITORY

from holdout.authoring.check import check_lab

ORIGINALS = REPOSITORY.parent / "shared" / "data"
MANIFEST = tomllib.loads((REPOSITORY / "staff" / "data.toml").read_text())


@pytest.mark.skipif(not ORIGINALS.exists(), reason="needs the original data in ../shared/data")
@pytest.mark.parametrize("lab", MANIFEST)
def test_the_lab_holds_on_the_original_data(real_course, lab, holdout, serve):
    lines = (ORIGINALS / "SHA256SUMS").read_text().splitlines()
    names, address = dict(map(str.split, lines)), serve(ORIGINALS)
    manifest = real_course.root / "staff" / "data.toml"
    for file in MANIFEST[lab]:
        assert (real_course.folder("source", lab) / "data" / file["file"]).exists()
        local = f"{address}/{names[file['sha256']]}"
        manifest.write_text(manifest.read_text().replace(file["url"], local))
    shutil.rmtree(real_course.root / "staff" / "bank")

    switched = holdout(real_course.root, "data", lab)

    assert "the original data" in switched.output and switched.exit_code == 0
    found = check_lab(real_course, lab)
    assert found.faults == []
    assert found.points > 0
