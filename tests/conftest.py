import os

import checkout_client  # noqa: F401
import pytest

os.environ.setdefault("GRPC_VERBOSITY", "ERROR")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("LINTEL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, and LINTEL_NO_SKIPS is set: {report.longrepr[2]}"
    return report
