"""What `/metrics` reports. No label holds anything that a caller wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from lintai.tenants.tenant_service import Service

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, service: Service) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "lintai_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "lintai_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=SECONDS,
            registry=registry,
        )
        self.redactions = Counter("lintai_redactions", "Secrets hidden.", registry=registry)
        self.in_flight = Gauge(
            "lintai_requests_in_flight", "Requests in flight.", registry=registry
        )
        for name, meaning, value in (
            ("log_events", "Events in the log.", lambda: service.head),
            ("fold_lag_events", "Events not indexed yet.", lambda: service.head - service.folded),
            ("purge_pending", "1 while a cleanup is due.", lambda: service.maintainer.is_pending),
        ):
            Gauge(f"lintai_{name}", meaning, registry=registry).set_function(value)
