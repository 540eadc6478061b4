import os
import shutil
import sys
import uuid
from importlib.util import find_spec

import pytest
import sqlalchemy
from helpers import require_dependency


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)


def create_database(server_url, create_options, drop_options, monkeypatch):
    """Yield an engine on a new database, which configs reach as ${env:DATABASE}."""
    name, options = f"cmreport_{uuid.uuid4().hex}", {"poolclass": sqlalchemy.NullPool, "isolation_level": "AUTOCOMMIT"}
    with sqlalchemy.create_engine(server_url, **options).connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name} {create_options}")
        monkeypatch.setenv("DATABASE", server_url.set(database=name).render_as_string(hide_password=False))
        yield sqlalchemy.create_engine(server_url.set(database=name), **options)
        server.exec_driver_sql(f"DROP DATABASE {name} {drop_options}")


@pytest.fixture
def postgres(monkeypatch):
    url = sqlalchemy.make_url(require_dependency(os.environ.get("CMREPORT_TEST_POSTGRES"), "a PostgreSQL server"))
    url = url.set(drivername="postgresql+psycopg")
    yield from create_database(url, "ENCODING 'UTF8' TEMPLATE template0", "WITH (FORCE)", monkeypatch)


@pytest.fixture
def mariadb(monkeypatch):
    url = sqlalchemy.make_url(require_dependency(os.environ.get("CMREPORT_TEST_MARIADB"), "a MariaDB server"))
    yield from create_database(url, "CHARACTER SET utf8mb4", "", monkeypatch)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A real cluster with two executor processes, on loopback."""
    require_dependency(find_spec("pyspark") and shutil.which("java"), "PySpark and Java")
    import pyspark

    warehouse_directory = tmp_path_factory.mktemp("spark")
    spark_home = os.path.dirname(pyspark.__file__)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=spark_home, PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_SCALA_VERSION="2.13", SPARK_LOCAL_HOSTNAME="localhost")
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(warehouse_directory),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
    }
    session = pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()
