"""Applies the rule for table formats to the files that Spark reads, with Spark's own filesystem and credentials."""

import posixpath
from typing import Any
from urllib.parse import unquote, urlsplit

from py4j.protocol import Py4JError  # type: ignore[import-untyped]

from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.readers.storage.backends import DirectoryTree, Entry
from cmreport.readers.storage.table_formats import detect_table_format, make_table_error


def validate_spark_files(frame: Any, key: ConfigKey) -> None:
    """Raise where `frame`, which was loaded from a path, reads the files of a Delta, Iceberg or Hudi table."""
    if not hasattr(frame.sparkSession, "_jsc"):
        raise CmreportError(
            "spark-path-unsupported",
            "Spark Connect cannot show whether this path is part of a Delta, Iceberg or Hudi table. "
            "Use table or query instead.",
            key=key,
        )
    checked_directories: set[str] = set()
    for url in map(urlsplit, sorted(frame.inputFiles())):
        tree, directory = _HadoopTree(frame.sparkSession, f"{url.scheme}://{url.netloc}"), unquote(url.path)
        while (directory := posixpath.dirname(directory)) not in checked_directories:
            checked_directories.add(directory)
            if (table_format := detect_table_format(tree, directory)) not in (None, "Spark"):
                raise make_table_error(str(table_format), directory, unquote(posixpath.basename(url.path)), key)


class _HadoopTree(DirectoryTree):
    def __init__(self, session: Any, root_url: str) -> None:
        self.session, self.root_url = session, root_url

    def get_entry(self, path: str) -> Entry | None:
        filesystem, hadoop_path = self._open_filesystem_and_path(path)
        try:
            return Entry(path, "directory") if filesystem.isDirectory(hadoop_path) else None
        except Py4JError:  # credentials often cover a prefix, but not its ancestors
            return None

    def list_directory(self, path: str) -> dict[str, Entry]:
        filesystem, hadoop_path = self._open_filesystem_and_path(path)
        names = (status.getPath().getName() for status in filesystem.listStatus(hadoop_path))
        return {name: Entry(f"{path}/{name}", "file") for name in names}

    def _open_filesystem_and_path(self, path: str) -> tuple[Any, Any]:
        hadoop_path = self.session._jvm.org.apache.hadoop.fs.Path(self.root_url + path)
        return hadoop_path.getFileSystem(self.session._jsparkSession.sessionState().newHadoopConf()), hadoop_path
