from courses import LAB, cell, make_course, small_lab


def test_nothing_is_rewritten_when_nothing_changed(tmp_path, holdout, contents):
    make_course(tmp_path)
    before = contents(tmp_path)
    assert holdout(tmp_path, "release").output == "lab: up to date\n"
    assert contents(tmp_path) == before


def test_it_carries_the_self_checks_and_edits_into_the_release(tmp_path, holdout):
    course = make_course(tmp_path, [cell("imports", "import tests as t"), *small_lab()])
    (tmp_path / "tests.py").write_text("EDITION = 2\n")
    source = course.folder("source", LAB) / "lab.ipynb"
    source.write_text(source.read_text().replace("2468", "2 * 1234"))

    assert "double-test was changed" in holdout(tmp_path, "release", "source/lab/").output

    assert (course.folder("release", LAB) / "tests.py").read_text() == "EDITION = 2\n"
    with course.gradebook() as gradebook:
        assert "2 * 1234" in gradebook.find_source_cell("double-test", LAB, LAB).source


def test_a_mistyped_lab_gets_the_list(tmp_path, holdout):
    make_course(tmp_path)
    for command in ("release", "check", "demo", "data"):
        assert "The labs are: lab." in holdout(tmp_path, command, "lap").output
