"""The configs that run.py times."""

from dataclasses import dataclass, field

MILLION = 10**6


@dataclass(frozen=True)
class BenchmarkCase:
    source: dict
    settings: dict = field(default_factory=dict)
    row_count: int = MILLION
    output_format: str = "json"
    other_inputs: tuple[str, ...] = ()

    @property
    def input_names(self) -> list[str]:
        return [*filter(None, [self.source.get("path")]), *self.other_inputs]


CSV = {"path": "tickets.csv"}
SCORED = CSV | {"score": "score", "threshold": 0.5}
MACRO = {"positive_class": None, "average": "macro"}
BREAKDOWNS = {"segments": ["team", "channel", {"column": "words", "bins": [50, 200]}], "period": {"column": "opened"}}
SELECTED_THRESHOLD = {
    "subject": "model",
    "sources": {
        "validation": CSV | {"score": "score", "where": {"channel": "mail"}},
        "model": SCORED | {"where": {"channel": "chat"}, "threshold": {"select_on": "validation", "maximize": "f2"}},
    },
}
MANY_GATES = [{"metric": "recall", "min": index / 2000, "each": "team"} for index in range(1000)]

CASES = {
    "CSV": BenchmarkCase(CSV),
    "CSV, to PDF": BenchmarkCase(CSV, output_format="pdf"),
    "CSV, labels only": BenchmarkCase({"path": "labels.csv"}, row_count=10 * MILLION),
    "CSV, gzip": BenchmarkCase({"path": "tickets.csv.gz"}),
    "CSV with a title, semicolons and quoted notes": BenchmarkCase({"path": "messy.csv"}),
    "CSV files of 200 rows": BenchmarkCase({"path": "parts"}, row_count=100_000),
    "Parquet": BenchmarkCase({"path": "tickets.parquet"}),
    "Delta": BenchmarkCase({"path": "delta"}),
    "JSON Lines": BenchmarkCase({"path": "tickets.jsonl"}),
    "Workbook": BenchmarkCase({"path": "tickets.xlsx"}, row_count=20_000),
    "SQLite": BenchmarkCase({"sql": {"url": "sqlite:///tickets.db", "table": "tickets"}}, other_inputs=("tickets.db",)),
    "PostgreSQL": BenchmarkCase(
        {"sql": {"url": "${env:BENCHMARK_POSTGRES}", "table": "tickets_${size}"}}, other_inputs=("tickets.postgres",)
    ),
    "Spark, local": BenchmarkCase({"spark": {"path": "tickets.parquet"}}, other_inputs=("tickets.parquet",)),
    "`where`": BenchmarkCase(CSV | {"where": {"channel": {"not": "phone"}, "words": {"min": 50}}}),
    "`duplicates`": BenchmarkCase(CSV | {"id": "ticket", "duplicates": {"keep": "last", "by": "opened"}}),
    "`window`: one month of a year's Parquet partitions": BenchmarkCase(
        {"path": "log"}, {"window": {"column": "day", "from": "2026-11-01", "to": "2026-11-30"}}
    ),
    "Truth joined on 36-character ids": BenchmarkCase(
        {"path": "predictions.csv", "id": "id", "truth": {"path": "truth.csv"}}, other_inputs=("truth.csv",)
    ),
    "Distinct scores": BenchmarkCase(SCORED),
    "A selected threshold": BenchmarkCase(CSV, SELECTED_THRESHOLD),
    "`weight`": BenchmarkCase(CSV | {"weight": "words"}),
    "`value`": BenchmarkCase(CSV | {"value": "words"}, {"costs": {"false_positive": 5, "false_negative": "value"}}),
    "`cluster`: ten rows each": BenchmarkCase(CSV | {"cluster": "customer"}),
    "`cluster` with distinct scores": BenchmarkCase(SCORED | {"cluster": "customer"}),
    "ROC AUC for each of 40 groups": BenchmarkCase(
        SCORED, {"segments": ["team"], "gates": [{"metric": "roc_auc", "min": 0.7, "each": "team"}]}
    ),
    "`extract` from distinct answers": BenchmarkCase({"path": "answers.csv", "extract": r"Label: (\w+)"}),
    "Three segments and a period": BenchmarkCase(CSV, BREAKDOWNS),
    "Fairness and 1,000 gates on 40 groups": BenchmarkCase(
        CSV, {"segments": [{"column": "team", "fairness": True}], "gates": MANY_GATES}
    ),
    "Two models, paired": BenchmarkCase(
        CSV, {"subject": "model", "sources": {"model": CSV, "old": CSV | {"predicted": "old"}}}
    ),
    "1,000 classes, to PDF": BenchmarkCase({"path": "species.csv"}, MACRO, output_format="pdf"),
    "100 rounded score columns, with `top_k`": BenchmarkCase(
        {"path": "class-scores.csv", "score": {str(index): f"p{index}" for index in range(100)}},
        MACRO | {"top_k": [5]},
        row_count=100_000,
    ),
    "1,000 distinct score columns": BenchmarkCase(
        {"path": "wide-scores.csv", "score": {str(index): f"p{index}" for index in range(1000)}}, MACRO, row_count=5000
    ),
    "Multilabel, 1,000 labels": BenchmarkCase(
        {"path": "tags.csv", "label_separator": "|"}, MACRO | {"task": "multilabel"}
    ),
    "Multilabel, lists as text": BenchmarkCase({"path": "tag-lists.csv"}, MACRO | {"task": "multilabel"}),
    "Cross-validation": BenchmarkCase(
        CSV | {"cross_validate": {"estimator": "GaussianNB", "features": ["score", "words"]}}, row_count=100_000
    ),
}
