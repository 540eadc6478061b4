"""Writes index.html, index.json and the copies of the linked reports."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cmreport.config.clock import get_build_time
from cmreport.config.models.selection import Duration
from cmreport.overview.rows import ModelRow, ModelStatus, read_model_row
from cmreport.overview.sparkline import format_sparkline_path
from cmreport.pipeline.output import validate_output_directory, validate_output_paths
from cmreport.rendering.environment import get_built_in_environment
from cmreport.utils.atomic_write import stage_files

_COPY_PREFIX = "model-report."  # no report has this name, so a copy replaces no original


def write_overview(
    config_paths: Sequence[Path], directory: Path, overrides: Mapping[str, str], stale_after: Duration | None
) -> list[ModelRow]:
    """Write the site into `directory`, and return its rows."""
    validate_output_directory(directory)
    now = get_build_time()
    paths = [*dict.fromkeys(config_paths)]
    name_counts = Counter(path.name for path in paths)
    rows = [read_model_row(path, name_counts[path.name] > 1, overrides, stale_after, now) for path in paths]
    rows.sort(key=lambda row: [*ModelStatus].index(row.status))
    copy_names = _name_report_copies(rows)
    links = [name and quote(name) for name in copy_names]
    page = (
        get_built_in_environment()
        .get_template("builtin/overview.html.j2")
        .render(
            rows=[*zip(rows, links, strict=True)],
            status_counts=Counter(row.status for row in rows),
            now=now,
            format_sparkline_path=format_sparkline_path,
        )
    )
    files = {name: row.report.content for row, name in zip(rows, copy_names, strict=True) if name and row.report}
    files["index.json"] = (json.dumps([*map(_to_json, rows, links, strict=True)], indent=1) + "\n").encode()
    files["index.html"] = page.encode()
    validate_output_paths(directory, files, {path.resolve() for path in config_paths})
    with stage_files(directory, files):
        unlinked_copies = [
            name for name in os.listdir(directory) if name.startswith(_COPY_PREFIX) and name not in files
        ]
    for name in unlinked_copies:
        (directory / name).unlink()
    return rows


def _name_report_copies(rows: Sequence[ModelRow]) -> list[str | None]:
    """Number the configs that share a name, which they can if they write to different directories."""
    name_counts, names = Counter[str](), list[str | None]()
    for row in rows:
        name_counts[row.name.casefold()] += 1
        number = f"~{count}" if (count := name_counts[row.name.casefold()]) > 1 else ""
        names.append(f"{_COPY_PREFIX}{row.name}{number}{row.report.suffix}" if row.report else None)
    return names


def _to_json(row: ModelRow, link: str | None) -> dict[str, Any]:
    return {
        "name": row.name,
        "title": row.title,
        "status": row.status,
        "metric": row.headline and row.headline.metric,
        "value": row.headline and row.headline.value,
        "built_at": row.built_at,
        "report": link,
    }
