"""Fixtures: an embedded session, a server of our own on loopback, and `anywhere`, which is each of the two in turn."""

import contextlib
import subprocess
import sys

import pytest
from pyspark.sql.connect.session import SparkSession

from firesteel.pytest_plugin import spark, spark_conf  # noqa: F401 - also without an installed package

FIRESTEEL = [sys.executable, "-m", "firesteel"]


@contextlib.contextmanager
def serving(*options):
    """Yields the server's process and the URL that it prints."""
    with subprocess.Popen([*FIRESTEEL, "serve", "--port", "0", *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


def connect(url):
    session = SparkSession.builder.remote(url).create()
    session.client.set_retry_policies([])
    return session


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    with serving("--warehouse", str(tmp_path_factory.mktemp("served"))) as (_, url):
        yield url


@pytest.fixture
def served(server_url):
    session = connect(server_url)
    yield session
    session.stop()


@pytest.fixture(params=["spark", "served"], ids=["embedded", "served"])
def anywhere(request):
    return request.getfixturevalue(request.param)
