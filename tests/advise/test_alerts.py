"""The alert rules, checked and played by promtool."""

import subprocess

import yaml
from prometheus_client import CollectorRegistry, generate_latest

from schedlint.runtime import Event
from schedlint.runtime.prometheus import PrometheusListener
from tests.advise.plans import advise, app, copy_of, listings, save, section, words
from tests.servers import require

HOURLY = "billing-charge-renewals"
ODD = r"a|b {{ .x }} 'q' \"z\" \\ é"


def promtool(folder, *arguments):
    done = subprocess.run([require("promtool", "prometheus"), *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def play(folder, plan, *cases):
    """Each case is the series, minute by minute, and for (minute, alert) the labels of those that fire."""
    save(folder, section(plan, "alerts"))
    promtool(folder, "check", "rules", "--lint-fatal", "job-alerts.yaml")
    tests = [
        {
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "alert_rule_test": [
                {"eval_time": f"{minute}m", "alertname": alert, "exp_alerts": [{"exp_labels": each} for each in firing]}
                for (minute, alert), firing in expected.items()
            ],
        }
        for series, expected in cases
    ]
    (folder / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["job-alerts.yaml"], "tests": tests}))
    promtool(folder, "test", "rules", "test.yaml")


def emitted(kind, lock, metric):
    """A series as the runtime's listener really names it."""
    registry = CollectorRegistry()
    PrometheusListener(registry)(Event(kind, lock, lock, None, None, None))
    lines = generate_latest(registry).decode().splitlines()
    return next(line.rpartition(" ")[0] for line in lines if line.startswith("schedlint") and metric in line)


def test_the_runtimes_rules_fire_on_trouble_and_not_on_a_restart(tmp_path):
    plan = advise(copy_of("shop", tmp_path))
    carts = {emitted("finished", "delete-stale-carts", "success"): "0+60x300"}
    success = emitted("finished", HOURLY, "success")
    play(
        tmp_path,
        plan,
        (carts | {success: "0x59 3600x59 7200x59 10800x59"}, {(179, "JobOverdue"): [], (239, "JobLeaseLost"): []}),
        (carts | {success: "0x59 3600x200"}, {(175, "JobOverdue"): [], (185, "JobOverdue"): [{"lock": HOURLY}]}),
        (carts | {success: "0x59 3600x5 stale"}, {(110, "JobOverdue"): [], (200, "JobOverdue"): [{"lock": HOURLY}]}),
        (
            {
                emitted("store-error", HOURLY, "_total"): "_x30 1x60",
                emitted("lease-lost", HOURLY, "_total"): "1x40 2x40",
            },
            {
                (35, "JobLockStoreError"): [{"lock": HOURLY}],
                (60, "JobLockStoreError"): [],
                (35, "JobLeaseLost"): [],
                (45, "JobLeaseLost"): [{"lock": HOURLY}],
            },
        ),
    )


def test_a_locks_name_stays_text_in_a_query_and_a_label(tmp_path):
    body = f"""
    from schedlint.runtime import Locks
    locks = Locks(db)

    @scheduler.scheduled_job("interval", minutes=5)
    @locks.singleton("{ODD}", every="5m")
    def purge():
        db.execute("DELETE FROM cart WHERE old")
    """
    plan = advise(app(tmp_path, body))
    name = plan["jobs"][0]["lock"]["name"]
    assert name == "a|b {{ .x }} 'q' \"z\" \\ é"
    series = {emitted("finished", name, "success"): "0+60x20 1200x60"}
    play(tmp_path, plan, (series, {(20, "JobOverdue"): [], (40, "JobOverdue"): [{"lock": name}]}))


def test_shedlocks_rules_use_micrometers_names(tmp_path):
    root = copy_of("fix-jvm/kotlin-liquibase", tmp_path)
    plan = advise(root, "--root", root)
    (name,) = [job["lock"]["name"] for job in plan["jobs"] if job["lock"]]
    label = f'{{lock_name="{name}"}}'
    series = {
        f"shedlock_lock_attempts_total{label}": "0+2x60",
        f"shedlock_lock_acquired_total{label}": "0+1x30 30x30",
        f"shedlock_lock_not_acquired_total{label}": "0+1x30 30x30",
        f"shedlock_execution_duration_seconds_max{label}": "5x25 700x5 0x30",
    }
    quiet = {(20, alert): [] for alert in ("JobOverdue", "ShedLockStoreError", "JobLeaseOutlasted")}
    firing = {
        (28, "JobLeaseOutlasted"): [{"lock_name": name}],
        (45, "JobOverdue"): [{"lock": name}],
        (45, "ShedLockStoreError"): [{"lock_name": name}],
    }
    play(tmp_path, plan, (series, quiet | firing))


def test_a_shedlock_without_the_listener_gets_a_counter_by_hand(tmp_path):
    root = copy_of("fix-jvm/boot2-mariadb", tmp_path)
    alerts = section(advise(root, "--root", root), "alerts")
    assert "ShedLock 4.48.0 has no metrics" in words(alerts)
    assert "attempts" not in listings(alerts, "yaml")[0]["text"]
