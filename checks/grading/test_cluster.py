import sys

import pytest
from courses import (
    HOLDOUT_ON,
    LAB,
    answered,
    autograde,
    cell,
    make_course,
    marks,
    slow_answers,
    small_lab,
    submit,
)
from distributed import LocalCluster
from nbgrader.converters import NbGraderException
from psutil import Process

from holdout.course import read_standings
from holdout.grading.backends.cluster import Cluster


def cluster_of(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


def course_on(cluster, root, cells=None):
    setting = f"c.Holdout.scheduler = {cluster.scheduler_address!r}\n"
    return make_course(root, cells, config=HOLDOUT_ON + setting)


def test_a_cluster_finishes_the_class_although_a_worker_is_killed(tmp_path):
    with cluster_of(2) as cluster:
        course = course_on(cluster, tmp_path)
        students = [f"slow-{n}" for n in range(8)]
        for student in students:
            submit(course, student, answered(course, slow_answers(0.5)))
        workers = [Process(nanny.pid) for nanny in cluster.workers.values()]
        servers = []

        def kill_a_worker(**_):
            if workers[0].is_running() and not servers:
                servers.extend(worker.children() for worker in workers)
                workers[0].kill()

        autograde(course, post_convert_hook=kill_a_worker)
        assert not workers[0].is_running()
    assert all(servers), "each worker grades in a server of its own"
    assert all(marks(course, each)["total-test"] == 3 for each in students)
    assert course.students("autograded", LAB) == students


def test_a_worker_with_another_version_of_a_library_is_refused(tmp_path, monkeypatch):
    (about := tmp_path / "other/numpy-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: numpy\nVersion: 1.0\n")
    cells = [*small_lab(), cell("given", "import numpy")]
    with cluster_of(1) as cluster, cluster.get_client() as client:
        course = course_on(cluster, tmp_path / "course", cells)
        submit(course, "only", answered(course))
        client.run(lambda: sys.path.insert(0, str(about.parent)))
        with pytest.raises(NbGraderException, match="worker at tcp:.* has numpy 1.0, .* numpy=="):
            autograde(course)
        # As for one that joins after the first look at them all.
        monkeypatch.setattr(Cluster, "_refuse_other_versions", lambda _: None)
        with pytest.raises(NbGraderException, match="not graded"):
            autograde(course)
    assert course.students("autograded", LAB) == []


def test_a_scheduler_with_no_workers_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("holdout.grading.backends.cluster._PATIENCE_SECONDS", 1)
    with cluster_of(0) as cluster:
        course = course_on(cluster, tmp_path)
        for student in "abcd":
            submit(course, student, answered(course, {"total": "!sleep 0.5"}))
        with pytest.raises(NbGraderException, match="no workers. Start one with `dask worker tcp:"):
            autograde(course)

        cluster.scale(1)
        cluster.wait_for_workers(1)
        with pytest.raises(NbGraderException, match="not graded"):
            autograde(course, post_convert_hook=lambda **_: cluster.scale(0))
    problems = [each.problem for each in read_standings(course, LAB).values()]
    assert "has no workers" in problems[-1]
    assert course.students("autograded", LAB)
