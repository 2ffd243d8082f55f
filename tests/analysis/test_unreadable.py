import pytest

from tests.projects import analysed

JOB = "import schedule\ndef work(): ...\nschedule.every(5).minutes.do(work)\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (JOB + "def broken(:\n", "syntax error"),
        (JOB + "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> other\n", "merge conflict"),
        (JOB.encode() + b"name = '\xff'\n", "cannot be decoded"),
        (JOB + "# padding\n" * 220_000, "larger than the limit"),
        (JOB + "x = " + "[" * 500 + "]" * 500, "nested deeper"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_file_that_may_hold_a_job_is_reported_and_the_rest_is_checked(tmp_path, content, cause):
    project = analysed(tmp_path, {"bad.py": content, "good.py": JOB})
    (found,) = project.unreadable
    assert found.span.path == "bad.py"
    assert cause in found.label
    assert "good.py::work" in [job.id for job in project.jobs]


@pytest.mark.parametrize("content", ["def broken(:\n", b"name = '\xff'\n", "print 'old'\n"])
def test_a_broken_file_with_no_job_is_no_finding(tmp_path, content):
    assert analysed(tmp_path, {"bad.py": content, "good.py": JOB}).unreadable == ()


@pytest.mark.parametrize(
    "content",
    [
        JOB + "type Pair[T = int] = tuple[T, T]\n",
        "\ufeff" + JOB,
        JOB.replace("\n", "\r\n").encode(),
        ("# a comment\n" + JOB).replace("\n", "\r").encode(),
        ("# coding: latin-1\nname = 'é'\n" + JOB).encode("latin-1"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    project = analysed(tmp_path, {"app.py": content})
    assert ([job.schedule.period_s for job in project.jobs], project.unreadable) == ([300], ())
