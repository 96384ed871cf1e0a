"""Prometheus text from a snapshot, for box and desk. Import it late: prometheus_client costs memory."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.responses import Response

Samples = float | Mapping[Any, float]  # by the label's value, or a tuple of several


def gauge(name: str, meaning: str, samples: Samples, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"floorwatch_{name}", meaning, labels=labels), samples)


def counter(name: str, meaning: str, samples: Samples, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"floorwatch_{name}", meaning, labels=labels), samples)


def response(families: Iterable[Metric]) -> Response:
    """With the process's own memory, CPU time and start."""

    class Snapshot:
        def collect(self) -> Iterable[Metric]:
            return chain(families, ProcessCollector(registry=None).collect())

    return Response(generate_latest(Snapshot()), media_type="text/plain; version=0.0.4; charset=utf-8")


def _filled(family: GaugeMetricFamily | CounterMetricFamily, samples: Samples) -> Metric:
    for key, value in samples.items() if isinstance(samples, Mapping) else [((), samples)]:
        family.add_metric([key] if isinstance(key, str) else key, float(value))
    return family
