"""The actions of `schedlint store` on runs and keys."""

import argparse
import json
from collections.abc import Mapping
from datetime import date, datetime

from schedlint.cli.store_output import print_columns, printable
from schedlint.runtime import DoubtfulKey, Failure, Locks, Run
from schedlint.runtime._stores.run_rows import RunRows, history

ACTIONS = {
    "runs": "list recent runs, every overdue or failed run, and the keys in doubt",
    "retry": "reopen the failed shards of a run, for the application's next resume()",
    "settle": "say whether the effect of a key in doubt happened",
    "prune": "forget old keys",
}
_ALL = 2**31 - 1
_FAILURES_SHOWN = 10


def configure(parsers: Mapping[str, argparse.ArgumentParser]) -> None:
    parsers["runs"].add_argument("--job", help="only this job's runs")
    parsers["runs"].add_argument("--limit", type=int, default=20, help="of recent runs (default: %(default)s)")
    parsers["retry"].add_argument("job", metavar="JOB")
    parsers["retry"].add_argument("day", metavar="DATE", type=date.fromisoformat, help="as in 2026-03-01")
    parsers["settle"].add_argument("key", metavar="KEY")
    verdict = parsers["settle"].add_mutually_exclusive_group(required=True)
    verdict.add_argument("--happened", action="store_true", help="keep the key, so that the effect is never repeated")
    verdict.add_argument("--did-not-happen", action="store_true", help="free the key, so that the next call runs")
    parsers["prune"].add_argument("--older-than", required=True, metavar="AGE", help="as in 90d")


def run(locks: Locks, args: argparse.Namespace) -> int:
    if args.action == "runs":
        return _list(locks, args)
    if args.action == "retry":
        rows = RunRows(locks._ledger(), args.job, args.day)
        if rows.get() is None:
            raise ValueError(f"there is no run of {args.job!r} for {args.day}")
        field, count = "reopened", rows.reopen_failed()
        text = f"Failed shards reopened: {count}." + (" The application's next resume() works them." if count else "")
    elif args.action == "settle":
        if not locks.settle_key(args.key, happened=args.happened):
            raise ValueError(f"the key {args.key!r} is not in doubt")
        field, count, text = "settled", 1, "The key is marked as done." if args.happened else "The key is free."
    else:
        field, count = "pruned", locks.prune_keys(args.older_than)
        text = f"Keys pruned: {count}."
    print(json.dumps({"version": 1, field: count}, indent=2) if args.format == "json" else text)
    return 0


def _list(locks: Locks, args: argparse.Namespace) -> int:
    if args.limit < 0:
        raise ValueError("--limit must be 0 or more")
    ledger = locks._ledger()
    troubled = history(ledger, args.job, _ALL, troubled=True)
    latest = {(run.job, run.day): run for run in [*troubled, *history(ledger, args.job, min(args.limit, _ALL))]}
    runs = {
        run: RunRows(ledger, run.job, run.day).failures() if run.status != "success" else []
        for run in sorted(latest.values(), key=lambda run: (-run.day.toordinal(), run.job))
    }
    keys = locks.keys_in_doubt()
    if args.format == "json":
        listed = [run._asdict() | {"failures": [each._asdict() for each in failures]} for run, failures in runs.items()]
        document = {"version": 1, "runs": listed, "keys_in_doubt": [key._asdict() for key in keys]}
        print(json.dumps(document, indent=2, default=lambda time: time.isoformat()))
    else:
        _print_runs(runs)
        _print_keys(keys)
    return int(bool(troubled or keys))


def _print_runs(runs: dict[Run, list[Failure]]) -> None:
    if not runs:
        print("No runs.")
        return
    rows = [["JOB", "DATE", "STATUS", "TOTAL", "SUCCEEDED", "FAILED", "RETRIES", "STARTED (UTC)", "FINISHED"]]
    for run in runs:
        status = run.status + (", overdue" if run.overdue else "")
        counts = map(str, (run.total, run.succeeded, run.failed, run.retries))
        rows.append([run.job, str(run.day), status, *counts, _time(run.started_at), _time(run.finished_at)])
    print_columns(rows)
    for run, failures in runs.items():
        if failures:
            print(f"\nFailures of {printable(run.job)} for {run.day}:")
            shown = sorted(failures, key=lambda each: each.kind != "needs-person")[:_FAILURES_SHOWN]
            listed = [[str(each.shard), each.item or "-", each.kind, each.error] for each in shown]
            print_columns([["SHARD", "ITEM", "KIND", "ERROR"], *listed])
            if len(failures) > len(shown):
                print(f"and {len(failures) - len(shown)} more, which --format json lists")


def _print_keys(keys: list[DoubtfulKey]) -> None:
    if keys:
        print("\nKeys in doubt, for `schedlint store settle`:")
        rows = [[key.key, _time(key.started_at), key.owner, key.error or "never finished"] for key in keys]
        print_columns([["KEY", "STARTED (UTC)", "OWNER", "CAUSE"], *rows])


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}" if moment else "-"
