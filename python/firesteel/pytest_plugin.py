"""The `spark` fixture. A fixture of the same name in a project's own `conftest.py` takes its place."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

import firesteel

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


@pytest.fixture
def spark_conf() -> dict[str, object]:
    """The settings that `spark` starts with. Override it to change them."""
    return {}


@pytest.fixture
def spark(tmp_path_factory: pytest.TempPathFactory, spark_conf: dict[str, object]) -> Iterator[SparkSession]:
    """A new, active session with an empty warehouse of its own."""
    warehouse = Path(tmp_path_factory.getbasetemp(), "warehouses", uuid.uuid4().hex)
    session = firesteel.session(warehouse, spark_conf)
    active = type(session)._active_session
    previous, active.session = getattr(active, "session", None), session
    yield session
    session.stop()
    active.session = None if previous is session else previous
