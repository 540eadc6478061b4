"""Writes one synthetic input into the current directory: inputs.py NAME ROW_COUNT SEED."""

import hashlib
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

type Tables = Iterator[pa.Table]

CHUNK_ROW_COUNT = 1_000_000
# Some contain the delimiter, a quote or a line break.
QUOTED_NOTES = ['"called; no reply"', '"said ""thanks"""', '"see the\nlast one"', *['"closed by a team"'] * 5]


def generate_tickets(row_count: int, seed: int) -> Tables:
    """Yield a log of support tickets, 12% of them urgent, scored by two models."""
    labels = pa.array(["routine", "urgent"])
    for start in range(0, row_count, CHUNK_ROW_COUNT):
        rng, size = np.random.default_rng([seed, start]), min(CHUNK_ROW_COUNT, row_count - start)
        is_urgent = rng.random(size) < 0.12
        score, old_score = (1 / (1 + np.exp(2 - shift * is_urgent - rng.normal(size=size))) for shift in (3.2, 2.8))
        yield pa.table(
            {
                "ticket": np.arange(start, start + size),
                "opened": np.datetime64("2026-01-01T00:00:00") + rng.integers(365 * 86400, size=size).astype("m8[s]"),
                "team": pa.array([f"team {index}" for index in range(40)]).take(rng.integers(40, size=size)),
                "channel": pa.array(["mail", "phone", "chat"]).take(rng.integers(3, size=size)),
                "customer": rng.integers(max(1, row_count // 10), size=size),
                "words": rng.integers(5, 900, size),
                "actual": labels.take(is_urgent.astype("int8")),
                "predicted": labels.take((score >= 0.5).astype("int8")),
                "score": score,
                "old": labels.take((old_score >= 0.5).astype("int8")),
            }
        )


def write_csv(
    path: str, tables: Tables, transform: Callable[[pa.Table], pa.Table] = lambda table: table, quoting: str = "none"
) -> None:
    with pa.output_stream(path) as stream:
        for index, table in enumerate(tables):
            options = pyarrow.csv.WriteOptions(include_header=index == 0, quoting_style=quoting)
            pyarrow.csv.write_csv(transform(table), stream, options)


def write_csv_with_notes(path: str, tables: Tables, delimiter: str, title: str, notes: list[str]) -> None:
    with open(path, "w") as file:
        for index, table in enumerate(tables):
            note = pa.array(notes).take(table["words"].to_numpy() % len(notes))
            columns = [*(column.cast(pa.string()) for column in table.columns), note]
            file.write("" if index else title + delimiter.join([*table.column_names, "note"]) + "\n")
            file.write("\n".join(pc.binary_join_element_wise(*columns, delimiter).to_pylist()) + "\n")


def write_small_files(path: str, tables: Tables) -> None:
    Path(path).mkdir()
    for index, batch in enumerate(pa.concat_tables(tables).to_batches(200)):
        pyarrow.csv.write_csv(batch, f"{path}/part-{index}.csv")


def write_partitioned_parquet(path: str, tables: Tables) -> None:
    table = pa.concat_tables(tables).sort_by("opened")
    pyarrow.parquet.write_to_dataset(table.append_column("day", table["opened"].cast(pa.date32())), path, ["day"])


def write_delta(path: str, tables: Tables) -> None:
    from deltalake import write_deltalake

    write_deltalake(path, pa.concat_tables(tables).drop_columns("opened"))


def write_json_lines(path: str, tables: Tables) -> None:
    for table in tables:
        table.to_pandas().to_json(path, orient="records", lines=True, mode="a", date_format="iso")


def write_sqlite(path: str, tables: Tables) -> None:
    with sqlite3.connect(path) as connection:
        for table in tables:
            table.to_pandas().to_sql("tickets", connection, if_exists="append", index=False)


def write_postgres(path: str, tables: Tables) -> None:
    """Fill a table of the server in BENCHMARK_POSTGRES. The file at `path` only marks it as complete."""
    import psycopg

    name = f"tickets_{Path.cwd().name}"
    columns = "ticket bigint, opened timestamp, team text, channel text, customer bigint, words int, "
    columns += "actual text, predicted text, score float, old text"
    with psycopg.connect(os.environ["BENCHMARK_POSTGRES"], autocommit=True) as connection:
        connection.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns})")
        with connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
            for table in tables:
                options = pyarrow.csv.WriteOptions(include_header=False)
                pyarrow.csv.write_csv(table, buffer := pa.BufferOutputStream(), options)
                copy.write(buffer.getvalue().to_pybytes())
        connection.execute(f"VACUUM ANALYZE {name}")
    Path(path).touch()


def write_with_long_ids(path: str, tables: Tables, column: str) -> None:
    """Write `column` with 36-character ids, in an order of its own."""
    table = pa.concat_tables(tables)
    ids = [f"uid-{hashlib.md5(b'%d' % ticket).hexdigest()}" for ticket in table["ticket"].to_numpy()]
    order = np.random.default_rng(len(column)).permutation(len(table))
    write_csv(path, iter([pa.table({"id": ids, column: table[column]}).take(order)]))


def draw_classes(table: pa.Table, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return actual and predicted indexes; a class is confused with its 20 neighbours."""
    actual = table["ticket"].to_numpy() % class_count
    offset = (table["words"].to_numpy() % 21 - 10) * (table["score"].to_numpy() > 0.3)
    return actual, (actual + offset) % class_count


def make_species(table: pa.Table) -> pa.Table:
    names = pa.array([f"species {index}" for index in range(1000)])
    return pa.table([*map(names.take, draw_classes(table, 1000))], ["actual", "predicted"])


def make_answers(table: pa.Table) -> pa.Table:
    parts = "Ticket ", table["ticket"].cast(pa.string()), " reads clearly. Label: ", table["predicted"]
    return pa.table({"actual": table["actual"], "predicted": pc.binary_join_element_wise(*parts, "")})


def make_tags(table: pa.Table) -> pa.Table:
    names = pa.array([f"tag {index}" for index in range(1000)])
    second_tag = names.take(table["customer"].to_numpy() % 1000)
    columns = [pc.binary_join_element_wise(names.take(tag), second_tag, "|") for tag in draw_classes(table, 1000)]
    return pa.table(columns, ["actual", "predicted"])


def make_tag_lists(table: pa.Table) -> pa.Table:
    """Return the tags as pandas writes a column of lists."""
    items = (pc.replace_substring(column, "|", "', '") for column in make_tags(table).columns)
    return pa.table([pc.binary_join_element_wise("['", each, "']", "") for each in items], ["actual", "predicted"])


def make_class_scores(table: pa.Table, class_count: int, decimal_count: int) -> pa.Table:
    actual, predicted = draw_classes(table, class_count)
    scores = np.random.default_rng(0).random((class_count, len(table)), np.float32) / 2
    scores[predicted, np.arange(len(table))] += 0.5
    columns = {f"p{index}": column.round(decimal_count) for index, column in enumerate(scores)}
    return pa.table({"actual": actual} | columns)


WRITERS: dict[str, Callable[[str, Tables], None]] = {
    "tickets.csv": write_csv,
    "tickets.csv.gz": write_csv,
    "labels.csv": partial(write_csv, transform=lambda table: table.select(["actual", "predicted"])),
    "species.csv": partial(write_csv, transform=make_species),
    "answers.csv": partial(write_csv, transform=make_answers),
    "tags.csv": partial(write_csv, transform=make_tags),
    "tag-lists.csv": partial(write_csv, transform=make_tag_lists, quoting="needed"),
    "class-scores.csv": partial(write_csv, transform=partial(make_class_scores, class_count=100, decimal_count=2)),
    "wide-scores.csv": partial(write_csv, transform=partial(make_class_scores, class_count=1000, decimal_count=7)),
    "messy.csv": partial(write_csv_with_notes, delimiter=";", title="Tickets of 2026\n\n", notes=QUOTED_NOTES),
    "predictions.csv": partial(write_with_long_ids, column="predicted"),
    "truth.csv": partial(write_with_long_ids, column="actual"),
    "parts": write_small_files,
    "log": write_partitioned_parquet,
    "delta": write_delta,
    "tickets.parquet": lambda path, tables: pyarrow.parquet.write_table(pa.concat_tables(tables), path),
    "tickets.jsonl": write_json_lines,
    "tickets.xlsx": lambda path, tables: pa.concat_tables(tables).to_pandas().to_excel(path, index=False),
    "tickets.db": write_sqlite,
    "tickets.postgres": write_postgres,
}

if __name__ == "__main__":
    name, row_count, seed = sys.argv[1:]
    draft = Path(f"draft-{os.getpid()}-{name}")
    WRITERS[name](str(draft), generate_tickets(int(row_count), int(seed)))
    draft.rename(name)
