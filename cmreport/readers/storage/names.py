"""What the name of a file or directory shows: its partition, or that it holds no rows."""

import re
from collections.abc import Container
from urllib.parse import unquote

from cmreport.results.inputs import SkipReason

_COMPRESSION_EXTENSION = re.compile(r"\.(gz|gzip|zst|zstd|bz2|xz)$", re.IGNORECASE)
_MARKER = re.compile(
    r"_success|_(common_)?metadata|_spark_metadata|_(committed|started)_\w+|.*_\$folder\$|\..*\.crc|\._.*|__macosx"
    r"|\.ds_store|\.git\w*|\.keep|thumbs\.db|desktop\.ini|~\$.*|\.~lock\..*"
)
_BACKUP = re.compile(r".*~|#.*#|.+\.(bak|backup|orig|old)[-_.\d]*")
_BACKUP_INFIX = re.compile(r"(\.(old|orig)|[-._ ](bak|backup))(?=\.)", re.IGNORECASE)
_UNCOMMITTED = re.compile(r".+\.(tmp|temp|part|partial|filepart|crdownload|inprogress|pending|_copying_)")
_DOCUMENT = re.compile(
    r".+\.(md|rst|html?|pdf|docx?|pptx?|png|jpe?g|svg|ya?ml|toml|py|ipynb|sql|sh|md5|sha256|results\.json|junit\.xml)"
    r"|(readme|licen[cs]e|notice|changelog)(\.txt)?"
)


def remove_compression_extension(name: str) -> str:
    return _COMPRESSION_EXTENSION.sub("", name)


def is_marker(name: str) -> bool:
    """Whether a program leaves `name` beside its data. Markers are skipped without a finding."""
    return bool(_MARKER.fullmatch(name.lower()))


def get_skip_reason(name: str, is_directory: bool) -> SkipReason | None:
    name = remove_compression_extension(name.lower())
    if _BACKUP.fullmatch(name) and not (is_directory and "=" in name):
        return "backup"
    if name.startswith("."):
        return "hidden"
    if is_directory:
        return "uncommitted" if "=" not in name and (name.startswith("_") or _UNCOMMITTED.fullmatch(name)) else None
    if _UNCOMMITTED.fullmatch(name):
        return "uncommitted"
    if name.startswith("_") and ("." not in name or name.endswith(".json")):  # such as _manifest.json
        return "hidden"
    return "document" if _DOCUMENT.fullmatch(name) else None


def is_renamed_backup(name: str, sibling_names: Container[str]) -> bool:
    """Whether `name` is like x.bak.csv or x_backup.csv, beside x.csv."""
    original = _BACKUP_INFIX.sub("", name)
    return original != name and original in sibling_names


def parse_partitions(directory: str) -> dict[str, str]:
    """Return the columns that the `key=value` components of `directory` give; "" is a missing value."""
    pairs = (component.split("=", 1) for component in directory.split("/") if "=" in component)
    return {unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}
