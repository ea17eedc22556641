"""This course's own labs, after `holdout data`."""

import shutil
import tomllib

import pytest
from courses import REPOSITORY, SHARED_DATA
from rounds import holdout

from holdout.authoring.check import check_lab

MANIFEST = tomllib.loads((REPOSITORY / "staff" / "data.toml").read_text())


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the original data in ../shared/data")
@pytest.mark.parametrize("lab", MANIFEST)
def test_the_lab_holds_on_the_original_data(real_course, lab, serve):
    lines = (SHARED_DATA / "SHA256SUMS").read_text().splitlines()
    names, address = dict(map(str.split, lines)), serve(SHARED_DATA)
    manifest = real_course.root / "staff" / "data.toml"
    for file in MANIFEST[lab]:
        assert (real_course.folder("source", lab) / "data" / file["file"]).exists()
        local = f"{address}/{names[file['sha256']]}"
        manifest.write_text(manifest.read_text().replace(file["url"], local))
    shutil.rmtree(real_course.root / "staff" / "bank")

    assert "the original data" in holdout(real_course, "data", lab)
    found = check_lab(real_course, lab)
    assert found.faults == []
    assert found.points > 0
