"""These tests run under `pytest --tile-verify`."""

from hypothesis import HealthCheck, settings

collect_ignore = ["third_party"]  # scripts/test-python names it.

settings.register_profile(
    "quick", deadline=None, derandomize=True, database=None, max_examples=15, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
