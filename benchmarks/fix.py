"""Runs `schedlint fix` on copies of a corpus's projects: how much it fixes, whether it is safe, and how fast.

    python benchmarks/fix.py benchmarks/corpus/python TREES [--diffs FILE]

The projects are edited as copies and never run. Times are CPU seconds, the least of several runs.
"""

import argparse
import ast
import io
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import tokenize
from collections import Counter
from pathlib import Path

from score import DUPLICATE_RUN_RULES, pair_up

SCHEDLINT = [sys.executable, "-m", "schedlint"]
STORE = ["--store", "env:LOCK_URL"]
ROUND_TRIP = "import sys, libcst\nfor path in sys.argv[1:]: libcst.parse_module(open(path, 'rb').read()).bytes"


def run(command, folder):
    """The finished process, and its CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        sys.exit(f"{folder.name}: {done.stderr.decode()}")
    return done, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report(folder):
    return json.loads(run([*SCHEDLINT, "check", "--format", "json"], folder)[0].stdout)


def comments(data):
    tokens = tokenize.tokenize(io.BytesIO(data).readline)
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


def flagged(checked, labels, rules):
    """The positions of the labels whose job has such a finding, each with the finding."""
    pairs = pair_up(labels, checked["jobs"])
    findings = {job: each for each in checked["findings"] if each["rule"] in rules for job in each["jobs"]}
    return {i: findings[checked["jobs"][j]["id"]] for i, j in pairs.items() if checked["jobs"][j]["id"] in findings}


def measure(tree, copy, labels, args, totals):
    shutil.copytree(tree, copy, symlinks=True)
    before = report(copy)
    patch = run([*SCHEDLINT, "fix", "--diff", *STORE], copy)[0].stdout
    args.diffs.write(patch)
    edited = [line[6:].decode() for line in patch.splitlines() if line.startswith(b"--- a/") and line.endswith(b".py")]
    originals = {path: (copy / path).read_bytes() for path in edited}
    times = [[*SCHEDLINT, "check"], [*SCHEDLINT, "fix", "--diff", *STORE], [sys.executable, "-c", ROUND_TRIP, *edited]]
    check_s, fix_s, libcst_s = (min(run(command, copy)[1] for _ in range(args.runs)) for command in times)
    allowed_s = 2 * check_s + (1.5 * libcst_s if edited else 0)
    run([*SCHEDLINT, "fix", *STORE], copy)

    for path, original in originals.items():
        ast.parse((copy / path).read_bytes())
        totals["comments lost"] += (comments(original) - comments((copy / path).read_bytes())).total()
    totals["files edited"] += len(edited)
    totals["projects that a second fix changes"] += bool(run([*SCHEDLINT, "fix", "--diff", *STORE], copy)[0].stdout)
    totals["projects over the time allowed"] += fix_s > allowed_s
    # An edit moves lines but keeps the order of jobs, so the old lines pair the new jobs with their labels.
    after = report(copy)
    assert len(after["jobs"]) == len(before["jobs"]), f"{tree.name}: the number of jobs changed"
    raised = {job for each in after["findings"] if each["rule"] in DUPLICATE_RUN_RULES for job in each["jobs"]}
    remaining = {old["id"] for old, new in zip(before["jobs"], after["jobs"], strict=True) if new["id"] in raised}
    pairs = pair_up(labels, before["jobs"])
    print(f"{tree.name:26} check {check_s:5.2f} s   fix {fix_s:5.2f} s   allowed {allowed_s:5.2f} s")
    for i, finding in flagged(before, labels, DUPLICATE_RUN_RULES).items():
        label, is_fixed = labels[i], before["jobs"][pairs[i]]["id"] not in remaining
        totals["per-node jobs locked"] += is_fixed and label["kind"] == "per-node"
        if (finding["rule"], label["kind"], label["guard"]) == ("missing-lock", "singleton", "none"):
            totals["true missing-lock findings"] += 1
            totals["of those, fixed"] += is_fixed
            if not is_fixed:
                print(f"  left: {label['path']}:{label['line']} {label['target']}, {finding['confidence']} confidence")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("trees", type=Path, help="the folder that unpack.py filled")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--diffs", type=argparse.FileType("wb"), default=io.BytesIO(), help="save every diff here")
    args = parser.parse_args()
    labels = [json.loads(line) for line in (args.corpus / "labels.jsonl").read_text().splitlines()]
    totals = Counter()
    for name in (project["name"] for project in json.loads((args.corpus / "projects.json").read_text())):
        with tempfile.TemporaryDirectory() as scratch:
            own = [label for label in labels if label["project"] == name]
            measure(args.trees / name, Path(scratch) / name, own, args, totals)
    for name, count in sorted(totals.items()):
        print(f"{name:38} {count}")


if __name__ == "__main__":
    main()
