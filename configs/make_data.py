"""Writes the files in data/. Needs scikit-learn. README.md here says which data is real and which is synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DATA_DIRECTORY = Path(__file__).parent / "data"


def compute_probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 / (1 + np.exp(-log_odds))).round(3)


def draw_calibrated_scores(
    rng: np.random.Generator, is_positive: np.ndarray, separation: float | np.ndarray
) -> np.ndarray:
    """Return the true probability of the positive class, given one noisy signal."""
    signal = separation * is_positive + rng.normal(size=len(is_positive))
    prior_log_odds = np.log(is_positive.mean() / (1 - is_positive.mean()))
    return compute_probability(separation * (signal - separation / 2) + prior_log_odds)


def make_spam() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    is_spam = rng.random(5000) < 0.18
    is_flagged = draw_calibrated_scores(rng, is_spam, 3.4) >= 0.8
    return pd.DataFrame({"actual": np.where(is_spam, "spam", "ham"), "predicted": np.where(is_flagged, "spam", "ham")})


def make_cancer() -> pd.DataFrame:
    dataset = load_breast_cancer(as_frame=True)
    is_malignant, model = dataset.target == 0, make_pipeline(StandardScaler(), LogisticRegression())
    risk = cross_val_predict(model, dataset.data, is_malignant, cv=5, method="predict_proba")[:, 1]
    return pd.DataFrame({"diagnosis": np.where(is_malignant, "malignant", "benign"), "risk": risk.round(4)})


def make_market_crash() -> pd.DataFrame:
    rng = np.random.default_rng(2)
    is_crash = rng.random(2500) < 0.06
    risk = draw_calibrated_scores(rng, is_crash, 2.1)
    return pd.DataFrame({"outcome": np.where(is_crash, "crash", "calm"), "risk": risk})


def make_digit_pixels() -> pd.DataFrame:
    return load_digits(as_frame=True).frame.rename(columns={"target": "digit"}).astype(int)


def make_digits() -> pd.DataFrame:
    dataset = load_digits()
    predicted = cross_val_predict(SGDClassifier(random_state=42), dataset.data, dataset.target, cv=3)
    return pd.DataFrame({"actual": dataset.target, "predicted": predicted})


def make_payments() -> pd.DataFrame:
    rng, row_count = np.random.default_rng(3), 60_000
    is_fraud = rng.random(row_count) < 0.03
    region = rng.choice(["North", "South", "East", "West"], row_count, p=[0.3, 0.25, 0.25, 0.2])
    return pd.DataFrame(
        {
            "day": np.datetime64("2025-12-01") + np.sort(rng.integers(365, size=row_count)).astype("m8[D]"),
            "region": region,
            "amount": rng.lognormal(4, 1, row_count).round().astype(int),
            "label": np.where(is_fraud, "fraud", "legit"),
            "new_score": draw_calibrated_scores(rng, is_fraud, np.where(region == "West", 2.7, 3.4)),
            "old_score": draw_calibrated_scores(rng, is_fraud, 2.9),
        }
    )


def make_loans() -> pd.DataFrame:
    """The model underrates young applicants."""
    rng, row_count = np.random.default_rng(4), 8000
    age = rng.integers(18, 76, row_count)
    is_repaid = rng.random(row_count) < np.where(age < 30, 0.68, 0.76)
    log_odds = 2.2 * is_repaid + rng.normal(size=row_count) - np.where(age < 30, 1.15, 0.8)
    return pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], row_count),
            "age": age,
            "outcome": np.where(is_repaid, "repaid", "defaulted"),
            "score": compute_probability(2.2 * log_odds),
        }
    )


def make_scans() -> pd.DataFrame:
    """The scans of one patient share a diagnosis and most of their noise."""
    rng, patient_count = np.random.default_rng(5), 400
    patient = np.repeat(np.arange(patient_count), rng.integers(2, 9, patient_count))
    has_disease = (rng.random(patient_count) < 0.3)[patient]
    noise = 0.8 * rng.normal(size=patient_count)[patient] + 0.6 * rng.normal(size=len(patient))
    return pd.DataFrame(
        {
            "patient": [f"P{number:03}" for number in patient],
            "site": rng.choice(["Clinic A", "Clinic B", "Clinic C"], patient_count)[patient],
            "diagnosis": np.where(has_disease, "retinopathy", "healthy"),
            "score": compute_probability(2.8 * (2.8 * has_disease + noise - 1.4) + np.log(0.3 / 0.7)),
        }
    )


def make_topics() -> pd.DataFrame:
    rng, row_count = np.random.default_rng(6), 3000
    topics = np.array(["billing", "delivery", "login", "pricing", "privacy", "returns"])
    actual = rng.random((row_count, len(topics))) < [0.35, 0.3, 0.2, 0.12, 0.04, 0.18]
    predicted = rng.random(actual.shape) < np.where(actual, [0.92, 0.9, 0.95, 0.7, 0.55, 0.85], 0.02)
    columns = {"actual": actual, "predicted": predicted}
    return pd.DataFrame({name: ["|".join(topics[row]) for row in rows] for name, rows in columns.items()})


def make_answers() -> pd.DataFrame:
    rng, row_count = np.random.default_rng(7), 600
    intents = ["cancel", "complaint", "delivery", "refund", "upgrade"]
    actual = rng.choice(intents, row_count)
    predicted = np.where(rng.random(row_count) < 0.86, actual, rng.choice([*intents, "unsure"], row_count))
    formats = ["Intent: {}", "The customer wants help. Intent: {}.", "Intent: {} (fairly sure)", "I cannot tell."]
    answers = map(str.format, rng.choice(formats, row_count, p=[0.6, 0.25, 0.13, 0.02]), predicted, strict=True)
    return pd.DataFrame({"intent": actual, "answer": [*answers]})


def make_claims() -> pd.DataFrame:
    rng, row_count = np.random.default_rng(8), 8000
    is_fraud = rng.random(row_count) < 0.08
    return pd.DataFrame(
        {
            "split": rng.choice(["validation", "test"], row_count),
            "amount": rng.lognormal(6.5, 0.9, row_count).round().astype(int),
            "outcome": np.where(is_fraud, "fraud", "valid"),
            "score": draw_calibrated_scores(rng, is_fraud, 2.6),
        }
    )


def make_payment_log() -> dict[str, pd.DataFrame]:
    """Return a log by month, with test traffic and retries, and the chargebacks known on 6 January 2027."""
    rng, row_count = np.random.default_rng(9), 30_000
    timestamp = np.datetime64("2026-09-01") + np.sort(rng.integers(122 * 24, size=row_count)).astype("m8[h]")
    is_fraud, is_test = rng.random(row_count) < 0.07, rng.random(row_count) < 0.02
    log = pd.DataFrame(
        {
            "payment_id": np.arange(row_count),
            "ts": timestamp,
            "channel": rng.choice(["web", "app"], row_count),
            "is_test": is_test,
            "score": draw_calibrated_scores(rng, is_fraud, 3.2).round(2),
        }
    )
    retries = log.sample(frac=0.01, random_state=0).assign(ts=lambda rows: rows.ts + pd.Timedelta(minutes=5))
    is_reported = timestamp + rng.integers(1, 31, row_count).astype("m8[D]") < np.datetime64("2027-01-06")
    chargebacks = log.loc[is_fraud & ~is_test & is_reported, ["payment_id"]].assign(actual="fraud")
    months = pd.concat([log, retries]).sort_values("ts", kind="stable").resample("MS", on="ts")
    partitions = {f"payment-log/month={month:%Y-%m}/part-0.csv.gz": rows for month, rows in months}
    return partitions | {"chargebacks.csv": chargebacks}


def write_table(name: str, table: pd.DataFrame) -> None:
    path = DATA_DIRECTORY / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        table.to_csv(path, index=False, compression={"method": "gzip", "mtime": 0} if path.suffix == ".gz" else None)


if __name__ == "__main__":
    tables = {
        "answers.jsonl": make_answers(),
        "cancer.csv": make_cancer(),
        "claims.csv.gz": make_claims(),
        "digit-pixels.csv.gz": make_digit_pixels(),
        "digits.csv": make_digits(),
        "loans.csv.gz": make_loans(),
        "market-crash.csv": make_market_crash(),
        "payments.csv.gz": make_payments(),
        "scans.csv": make_scans(),
        "spam.csv": make_spam(),
        "topics.csv": make_topics(),
        **make_payment_log(),
    }
    for name, table in tables.items():
        write_table(name, table)
