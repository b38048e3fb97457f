"""The invented applications, and what they use and cost. Every figure is a fixed function of a name and a time."""

from datetime import date
from hashlib import blake2b
from math import sin
from typing import Literal

from msgspec import Struct

DAY = 86_400
FIRST_DAY = date(2020, 1, 1)
"""The services know nothing earlier."""
_EPOCH = date(1970, 1, 1)
_MIB = 2**20


class Application(Struct, frozen=True):
    id: str
    name: str
    platform: Literal["kubernetes", "cloud", "on-premises"]
    hosts: tuple[str, ...]
    cores: float
    memory_gib: float
    resources: tuple[str, ...] = ()
    status: Literal["active", "retired"] = "active"


APPLICATIONS = (
    Application("analytics", "Sales analytics", "cloud", ("vm-data",), 5.5, 38, ("i-07d41c9e", "s3-lake", "db-orders")),
    Application("billing", "Billing", "cloud", ("vm-core",), 2.4, 9, ("i-0b52e7a1", "db-orders")),
    Application("billing-legacy", "Billing (old)", "cloud", ("vm-core",), 0.4, 3, ("i-0c3390f6",), "retired"),
    Application("catalog", "Product catalog", "kubernetes", ("node-1",), 1.6, 7),
    Application("checkout", "Checkout", "kubernetes", ("node-1", "node-2"), 3.1, 6),
    Application("notifications", "Notifications", "cloud", ("vm-core",), 0.8, 2, ("i-0e8f1d24", "sqs-outbox")),
    Application("payroll", "Payroll", "on-premises", ("rack-7",), 1.2, 11),
    Application("recommender", "Recommendations", "kubernetes", ("node-3",), 6.8, 22),
    Application("search", "Search", "kubernetes", ("node-2", "node-3"), 2.7, 17),
    Application("storefront", "Storefront", "kubernetes", ("node-1", "node-2"), 4.4, 10),
)
# Dollars a day. Kubecost's own keys and the platform's namespaces belong to no application.
CLUSTER_OVERHEAD = {"__idle__": 21.0, "__unallocated__": 1.3, "kube-system": 3.9, "monitoring": 6.2}
RESOURCE_PRICES = {
    "db-orders": 31.0,
    "i-07d41c9e": 19.5,
    "i-0b52e7a1": 8.2,
    "i-0c3390f6": 2.1,
    "i-0e8f1d24": 3.4,
    "s3-lake": 12.7,
    "sqs-outbox": 0.9,
}
_MEMORY_BASES = {"working_set": 1.0, "rss": 0.72, "requested": 1.45}
METRICS = ("app_cpu_cores", *(f"app_memory_{basis}_bytes" for basis in _MEMORY_BASES))


def midnight(day: date) -> int:
    """In Unix seconds."""
    return (day - _EPOCH).days * DAY


def is_late(app: Application, at: float) -> bool:
    """Payroll's nights reach Prometheus only long afterwards, which leaves gaps for now and gives `drift` a cause."""
    return app.id == "payroll" and at % DAY < 3 * 3600


def sample(metric: str, app: Application, host: str, at: float) -> float:
    load = _level(f"{app.id}/{host}", at)
    if metric == "app_cpu_cores":
        return round(app.cores * load, 2)
    basis = metric.removeprefix("app_memory_").removesuffix("_bytes")
    factor = _MEMORY_BASES[basis] * (0.8 + 0.4 * _noise(app.id, basis))
    return round(app.memory_gib * 16 * factor * (0.6 + 0.4 * load)) * 64 * _MIB


def daily_cost(name: str, typical: float, at: float) -> float:
    return typical * _level(name, at) if at >= midnight(FIRST_DAY) else 0.0


def _level(name: str, at: float) -> float:
    """About 1: a slow season of its own, and noise from hour to hour."""
    return 0.85 + 0.2 * sin(at / DAY / 40 + 7 * _noise(name)) + 0.3 * _noise(name, int(at // 3600))


def _noise(*parts: object) -> float:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=4).digest()) / 2**32
