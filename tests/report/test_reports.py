import json

from schedlint.model import Copies, Project
from schedlint.report.as_json import to_json
from schedlint.report.findings import print_findings
from schedlint.report.jobs import print_jobs
from schedlint.report.plain import summary
from tests.builders import UNCLEAR, findings, job, lock, seen

TWELVE = Copies(12, 40, summary="3 replicas x 4 workers", evidence=(seen(2, "3 replicas"),))


def test_a_finding_quotes_and_labels_its_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.py").write_bytes(b"\xef\xbb\xbf    add_job(sync)\r\nreplicas = 3\r\n")
    jobs = [job("sync", 1, copies=TWELVE), job("bill", 3, copies=TWELVE)]
    print_findings(findings(*jobs), jobs, tmp_path)
    out = capsys.readouterr().out
    assert out.startswith(
        "error[JOB101 missing-lock]: `sync` runs in 12 processes and takes no lock\n"
        "  app.py:1  `sync` is scheduled here, every 5 minutes\n"
        "    | add_job(sync)\n"
    )
    assert "It runs 12 times every 5 minutes: 3 replicas x 4 workers" in out
    assert (out.count("app.py:2  3 replicas"), out.count("replicas = 3")) == (2, 1)
    assert (out.count("@locks.singleton"), out.count("max_instances")) == (2, 1)


def test_the_projects_text_stays_text(tmp_path, capsys):
    hostile = "[bold]:smile:[/nope]\x1b]0;title\x07\x9b31m\u202e"
    (tmp_path / "app.py").write_text(hostile, encoding="utf-8")
    jobs = [job(hostile, 1)]
    print_findings(findings(*jobs), jobs, tmp_path)
    print_jobs(jobs, tmp_path)
    out = capsys.readouterr().out
    assert "| [bold]:smile:[/nope]\\x1b]0;title\\x07\\x9b31m\\u202e" in out
    assert out.replace("\n", "").isprintable()


def test_a_link_out_of_the_project_is_not_quoted(tmp_path, capsys):
    (tmp_path / "private").write_text("password")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/app.py").symlink_to(tmp_path / "private")
    print_findings(findings(job(line=1)), [job()], tmp_path / "project")
    assert "password" not in capsys.readouterr().out


def test_the_listing_gives_schedule_kind_guard_and_copies(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    print_jobs([job(guards=(lock(),), copies=TWELVE)], tmp_path)
    assert capsys.readouterr().out.splitlines()[:5] == [
        "sync  app.py:10",
        "  schedule  every 5 minutes, from process start; APScheduler, fires in every process that starts it",
        "  kind      singleton (high confidence): it writes shared rows",
        "  guard     lock: has a lock, named `sync`, lease 10 minutes, hold 4 minutes 30 seconds (app.py:30)",
        "  copies    12: 3 replicas x 4 workers; up to 40",
    ]


def test_notes_are_counted():
    found = findings(job(verdict=UNCLEAR))
    assert summary(1, found, notes_shown=False) == "Checked 1 job: no errors or warnings, 1 note (see --show-notes)."


def test_json_keeps_its_contract():
    report = json.loads(to_json(Project(), [job()], findings(job())))
    [entry], [finding] = report["jobs"], report["findings"]
    assert report["version"] == 1
    assert (entry["copies"]["steady"], entry["copies"]["peak"]) == (None, None)
    assert (
        entry.items()
        >= {
            "id": "app.py::sync",
            "path": "app.py",
            "line": 10,
            "target": "sync",
            "scheduler": "apscheduler",
            "period_s": 300,
            "fires": "every-process",
            "kind": "singleton",
            "guard": "none",
        }.items()
    )
    assert (
        finding.items()
        >= {
            "rule": "missing-lock",
            "code": "JOB101",
            "severity": "error",
            "confidence": "high",
            "fixable": True,
            "jobs": ["app.py::sync"],
            "path": "app.py",
            "line": 10,
        }.items()
    )
    assert finding["evidence"][1] == {"path": "app.py", "line": 20, "label": "inserts a row"}
