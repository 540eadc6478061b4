"""Synthetic data at the limits of what a page must hold. Each function writes data.csv and returns a config."""

import numpy as np
import pandas as pd
from helpers import make_config

LONG_LABEL = "Payment disputed by the cardholder after delivery to a forwarding address, variant {}"


def _write_csv(**columns):
    pd.DataFrame(columns).to_csv("data.csv", index=False)


def _make_multiclass(labels, row_count=6000, **keys):
    rng, labels = np.random.default_rng(0), np.array(labels)
    actual = rng.integers(len(labels), size=row_count)
    predicted = np.where(rng.random(row_count) < 0.8, actual, (actual + rng.geometric(0.5, row_count)) % len(labels))
    _write_csv(actual=labels[actual], predicted=labels[predicted])
    return make_config(average="macro", **keys)


def _make_scored(actual, score, **keys):
    _write_csv(actual=actual, score=score)
    return make_config({"path": "data.csv", "score": "score", "threshold": float(np.median(score))}, **keys)


def _to_dates(day_offsets):
    return np.datetime64("2026-01-01") + day_offsets.astype("timedelta64[D]")


def _draw_scores(rng, is_positive, separation):
    return 1 / (1 + np.exp(2 - is_positive * separation - rng.normal(size=len(is_positive))))


def make_three_classes():
    return _make_multiclass(["negative", "neutral", "positive"])


def make_twelve_long_labels():
    return _make_multiclass([LONG_LABEL.format(index) for index in range(12)], title=LONG_LABEL.format("one") * 2)


def make_twenty_classes():
    return _make_multiclass([f"class {index}" for index in range(20)])


def make_forty_classes_with_missing_predictions():
    config = _make_multiclass([f"intent {index}" for index in range(40)], metric="f3", missing={"predicted": "wrong"})
    frame = pd.read_csv("data.csv")
    frame.loc[::30, "predicted"] = None
    frame.to_csv("data.csv", index=False)
    return config | {"gates": [{"metric": "recall", "min": 0.75, "each": "class"}]}


def make_thirty_long_identifiers():
    return _make_multiclass([f"customer_service_request_about_delayed_transfer_{index}" for index in range(30)])


def make_thousand_classes():
    return _make_multiclass([f"species {index}" for index in range(1000)], row_count=50_000)


def make_many_scripts():
    return _make_multiclass(["café", "кошка", "猫", "قطة صغيرة", "חתול"], title="Кошки, 猫, قطط")


def make_long_tail():
    """So many classes have few cases that the interval of the macro average is withheld."""
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, 1001)
    actual = rng.choice(1000, 1200, p=weights / weights.sum())
    _write_csv(actual=actual, predicted=np.where(rng.random(1200) < 0.8, actual, rng.permutation(actual)))
    return make_config(average="macro", gates=[{"metric": "f2", "min": 0.5, "confident": True}])


def make_top_k():
    rng, labels = np.random.default_rng(0), ["billing", "delivery", "refund", "returns", "account", "warranty"]
    actual = rng.integers(len(labels), size=2000)
    scores = np.exp(rng.normal(size=(2000, len(labels))) + 2 * np.eye(len(labels))[actual])
    _write_csv(actual=np.array(labels)[actual], **dict(zip(labels, (scores.T / scores.sum(1)), strict=True)))
    source = {"path": "data.csv", "score": {label: label for label in labels}}
    return make_config(source, average="macro", metric="top3_accuracy", top_k=[2, 3])


def make_sixty_labels():
    """A multilabel task with segments, periods, a comparison and a gate."""
    rng, row_count = np.random.default_rng(0), 4000
    labels = np.array([f"topic {index}" for index in range(60)])
    actual = rng.random((row_count, 60)) < 0.3 / np.arange(1, 61)

    def join_labels(error_rate):
        is_wrong = rng.random(actual.shape) < np.where(actual, error_rate, error_rate / 50)
        return ["|".join(labels[row]) for row in actual ^ is_wrong]

    day = _to_dates(rng.integers(180, size=row_count))
    channel = rng.choice(["mail", "chat", "phone"], row_count)
    _write_csv(actual=join_labels(0), new=join_labels(0.1), old=join_labels(0.15), day=day, channel=channel)
    return make_config(
        task="multilabel",
        average="macro",
        subject="new",
        sources={name: {"path": "data.csv", "predicted": name, "label_separator": "|"} for name in ("new", "old")},
        segments=["channel"],
        period={"column": "day", "every": "month"},
        gates=[{"metric": "subset_accuracy", "min": 0.7}, {"metric": "recall", "min": 0.8, "each": "class"}],
    )


def make_one_class():
    return _make_scored(["fraud"] * 40, np.linspace(0, 1, 40), metric="recall")


def make_constant_score():
    return _make_scored(["fraud", "legit"] * 40, np.full(80, 0.5), metric="precision")


def make_tied_ratings():
    ratings = np.repeat([1, 2, 3, 4, 5] * 2, [33, 6, 6, 11, 2, 3, 2, 2, 11, 33])
    return _make_scored(["legit"] * 58 + ["fraud"] * 51, ratings)


def make_huge_counts():
    counts = {"tp": 987_654_321_012, "fn": 12_345_678_901, "fp": 3, "tn": 123_456_789_012_345}
    return make_config({"counts": counts}, costs={"false_positive": 5, "false_negative": 200, "currency": "EUR"})


def make_millions_in_segments():
    rows = [
        (actual, predicted, region, count * scale)
        for region, scale in (("North", 9_000), ("South", 31_000), ("West", 700))
        for actual, predicted, count in (
            ("fraud", "fraud", 81),
            ("fraud", "legit", 19),
            ("legit", "fraud", 33),
            ("legit", "legit", 867),
        )
    ]
    _write_csv(**dict(zip(("actual", "predicted", "region", "count"), zip(*rows, strict=True), strict=True)))
    return make_config({"path": "data.csv", "frequency": "count"}, segments=[{"column": "region", "fairness": True}])


def make_every_gate_option():
    """A lower-is-better headline, fairness, and a collapse in the latest month."""
    rng, row_count = np.random.default_rng(0), 12_000
    site = rng.choice(["Largetown", "Midville", "Harbour", "Smallville"], row_count, p=[0.6, 0.25, 0.146, 0.004])
    day = _to_dates(rng.integers(365, size=row_count))
    is_positive = rng.random(row_count) < np.where(site == "Harbour", 0.4, 0.25)
    score = _draw_scores(rng, is_positive, np.where(day < np.datetime64("2026-12-01"), 3, 1.5))
    actual, old_score = np.where(is_positive, "reoffended", "did not reoffend"), _draw_scores(rng, is_positive, 2.9)
    _write_csv(
        actual=actual,
        site=site,
        day=day,
        new=np.minimum(1, score * np.where(site == "Midville", 1.3, 1)),
        old=old_score,
    )
    return make_config(
        positive_class="reoffended",
        metric="false_positive_rate",
        subject="new",
        sources={name: {"path": "data.csv", "score": name, "threshold": 0.4} for name in ("new", "old")},
        segments=[{"column": "site", "fairness": True}],
        period={"column": "day", "every": "month"},
        gates=[
            {"metric": "false_positive_rate", "max": 0.15, "each": "site"},
            {"metric": "selection_rate", "min_ratio": 0.8, "each": "site"},
            {"metric": "false_positive_rate", "max_difference": 0.03, "each": "site", "min_cases": 100},
            {"metric": "recall", "min": 0.6, "period": "latest"},
            {"metric": "recall", "no_worse_than": "old", "significant": True},
            {"metric": "cases", "min": 20_000, "severity": "warn"},
        ],
    )


def make_unbounded_headline():
    rng = np.random.default_rng(0)
    is_positive = rng.random(900) < 0.3
    gates = [{"metric": "log_loss", "max": 0.6}, {"metric": "log_loss", "no_worse_than": "last_passed"}]
    actual, score = np.where(is_positive, "fraud", "legit"), _draw_scores(rng, is_positive, 3)
    return _make_scored(actual, score, metric="log_loss", gates=gates, archive="archive")


def make_every_feature():
    rng, row_count = np.random.default_rng(0), 30_000
    is_positive, shop = rng.random(row_count) < 0.2, rng.integers(80, size=row_count)
    _write_csv(
        actual=np.where(is_positive, LONG_LABEL.format("A"), LONG_LABEL.format("B")),
        shop=[LONG_LABEL.format(index) for index in shop],
        day=_to_dates(rng.choice(np.delete(np.arange(100), [40, 41, 42]), row_count)),
        **{f"p{index}": _draw_scores(rng, is_positive, np.where(shop < 3, 1, 4 - index / 9)) for index in range(5)},
    )
    about_keys = ["model", "purpose", "rationale", "owner", "intended_use", "population", "limitations"]
    return make_config(
        title=LONG_LABEL.format("of the year"),
        about=dict.fromkeys(about_keys, LONG_LABEL * 4) | {"sign_off": ["Owner", LONG_LABEL]},
        positive_class=LONG_LABEL.format("A"),
        subject=LONG_LABEL.format(0),
        sources={LONG_LABEL.format(n): {"path": "data.csv", "score": f"p{n}", "threshold": 0.5} for n in range(5)},
        segments=[{"column": "shop", "fairness": True}],
        period={"column": "day", "every": "day"},
        costs={"false_positive": 5, "false_negative": 200},
        gates=[{"metric": "recall", "min": 0.9, "each": each} for each in ("shop", "period")],
        archive="archive",
    )


ALL = [function for name, function in [*globals().items()] if name.startswith("make_") and function is not make_config]
