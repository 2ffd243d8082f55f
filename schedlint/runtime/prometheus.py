"""Lock events as Prometheus metrics. Needs the `prometheus` extra."""

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram

from ._events import Event

__all__ = ["PrometheusListener"]

_BUCKETS = (0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 14_400)


class PrometheusListener:
    """A listener for `Locks`. Make one for each registry, and share it.

    The `lock` label leaves out a job's key, so that the number of series stays bounded.
    """

    def __init__(self, registry: CollectorRegistry = REGISTRY) -> None:
        self._events = Counter("schedlint_lock_events", "Lock events by kind.", ["lock", "event"], registry=registry)
        self._duration = Histogram(
            "schedlint_job_duration_seconds", "How long locked jobs ran.", ["lock"], registry=registry, buckets=_BUCKETS
        )
        self._last_success = Gauge(
            "schedlint_job_last_success_timestamp_seconds",
            "When a locked job last returned without an exception.",
            ["lock"],
            registry=registry,
            multiprocess_mode="max",
        )

    def __call__(self, event: Event) -> None:
        self._events.labels(event.job, event.kind).inc()
        if event.duration is not None:
            self._duration.labels(event.job).observe(event.duration)
        if event.kind == "finished":
            self._last_success.labels(event.job).set_to_current_time()
