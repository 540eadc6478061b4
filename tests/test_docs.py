"""Runs the code blocks of the docs.

A block marked file=NAME is saved, a plain yaml block is built, sh and python blocks are run, and a block marked
output must be in what the last sh block printed. .ci/run runs the README's bash blocks, which install the project.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy
from helpers import ROOT, SEVEN, make_config, read_json, write_file
from markdown_it import MarkdownIt

import cmreport
from cmreport.analysis.findings import FINDING_RULES
from cmreport.config.schema import get_config_schema
from cmreport.metrics.catalog import METRICS

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "configs/README.md", *sorted(DOCS.glob("*.md"))]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read_pages(paths):
    return "".join(path.read_text(encoding="utf-8") for path in paths)


@pytest.fixture(scope="module")
def workspace_template(tmp_path_factory):
    """The examples, and the data files that the docs assume."""
    directory = tmp_path_factory.mktemp("docs")
    shutil.copytree(ROOT / "configs", directory / "configs", ignore=shutil.ignore_patterns("archive"))
    rows = pd.read_csv(ROOT / "configs/data/payments.csv.gz")[::5]
    rows = rows.rename(columns={"label": "actual", "new_score": "score"})
    rows = rows.assign(payment_id=rows.index, card_id=rows.index // 20, month=rows.day.str[:7], channel="web")
    rows["predicted"] = (rows.score >= 0.15).map({True: "fraud", False: "legit"})
    for name in ("predictions.csv", "data/2026-10/a.csv", "data/2026-11/a.csv"):
        write_file(directory / name, rows.to_csv(index=False))
    rows.to_parquet(directory / "predictions.parquet")
    rows.loc[rows.actual == "fraud", ["actual"]].to_csv(directory / "chargebacks.csv", index_label="payment")
    engine = sqlalchemy.create_engine(f"sqlite:///{directory / 'warehouse.db'}", poolclass=sqlalchemy.NullPool)
    rows.to_sql("scored", engine)
    return directory


@pytest.fixture
def workspace(workspace_template, monkeypatch):
    shutil.copytree(workspace_template, ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("WAREHOUSE_URL", "sqlite:///warehouse.db")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")


def run_script(script, expected_exit_code=0):
    process = subprocess.run(["bash", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert process.returncode == expected_exit_code, f"{script}\n{process.stdout}"
    return process.stdout


def run_code_blocks(page):
    output = ""
    for block in (token for token in MarkdownIt().parse(read_pages([page])) if token.type == "fence"):
        if "file=" in block.info:
            write_file(block.info.partition("file=")[2], block.content)
        elif block.info == "yaml" and ("spark:" not in block.content or find_spec("pyspark")):
            run_script(f"cmreport build {write_file('example.yaml', block.content)} --format html")
        elif block.info == "sh":
            output = run_script(block.content)
        elif block.info == "python":
            run_script(f"python {write_file('example.py', block.content)}")
        elif block.info == "text output":
            assert set(block.content.splitlines()) <= set(output.splitlines())


@for_each_page
def test_code_blocks_run(page, workspace):
    run_code_blocks(page)


def test_fleet_recipe_publishes_a_failed_model(workspace):
    run_code_blocks(DOCS / "overview.md")
    gates = [{"metric": "recall", "min": 0.9}]
    write_file("models/a.yaml", make_config({"counts": SEVEN}, gates=gates, output={"formats": ["html"]}))
    run_script("sh fleet.sh", expected_exit_code=3)
    assert [entry["status"] for entry in read_json("public/index.json")] == ["fail"]


def test_filter_examples_give_the_documented_text():
    rows = re.findall(r"^\| `\w+` \| `(.+)` \| `(.+)` \|$", read_pages([DOCS / "templates.md"]), re.MULTILINE)
    expressions, expected = zip(*rows, strict=True)
    write_file("t.html.j2", "\n".join("{{ " + expression.replace("\\|", "|") + " }}" for expression in expressions))
    cmreport.build(make_config({"counts": SEVEN}, output={"templates": "t.html.j2", "formats": "html", "name": "a"}))
    assert tuple(Path("reports/a.t.html").read_text("utf-8").splitlines()) == expected


def list_config_keys():
    schema = get_config_schema()
    return {key for section in (schema, *schema["$defs"].values()) for key in section.get("properties", ())}


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (list_config_keys(), "*.md"),
        ([metric.name for metric in METRICS], "metrics.md"),
        ([rule.code for rule in FINDING_RULES], "findings.md"),
        (re.findall(r"{% block (\w+)", read_pages((ROOT / "templates").glob("*.j2"))), "templates.md"),
    ],
    ids=["keys", "metrics", "findings", "blocks"],
)
def test_public_names_are_documented(names, pattern):
    text = read_pages(DOCS.glob(pattern))
    assert [name for name in names if f"`{name}`" not in text] == []


def is_valid_link(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.+)", read_pages([target]), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@for_each_page
def test_links_resolve(page):
    links = re.findall(r"\]\(([^)]+)\)", read_pages([page]))
    assert [link for link in links if not is_valid_link(page, link)] == []


def test_readme_links_every_page():
    readme = read_pages([ROOT / "README.md"])
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in readme] == []
