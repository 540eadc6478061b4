"""Infers a config's task and source keys from a sample, and says which of them are guesses."""

from cmreport.cli.init.columns import FREQUENCY_NAMES, WEIGHT_NAMES, find_named_column, is_aggregated
from cmreport.cli.init.label_columns import find_label_columns
from cmreport.cli.init.multilabel import infer_label_set_columns
from cmreport.cli.init.sample import DataSample
from cmreport.cli.init.scores import ScoreInference
from cmreport.cli.init.settings import PLACEHOLDER, InitOptions, Setting
from cmreport.parsing.labels.text import normalize_label
from cmreport.readers.base import normalize_column_name
from cmreport.utils.formatting import format_list, quote_text

type TaskAndSource = tuple[list[Setting], list[Setting]]


def infer_settings(sample: DataSample, options: InitOptions) -> TaskAndSource:
    task, source = _infer_multilabel_settings(sample, options) or _infer_single_label_settings(sample, options)
    return task, source + _suggest_optional_columns(sample, source)


def _infer_multilabel_settings(sample: DataSample, options: InitOptions) -> TaskAndSource | None:
    if not (source := infer_label_set_columns(sample, options)):
        return None
    task = [Setting("task", "multilabel"), Setting("average", options.average or "macro", "macro, weighted or micro")]
    return task + options.list_settings("positive_class"), source + options.list_settings("score", "threshold")


def _infer_single_label_settings(sample: DataSample, options: InitOptions) -> TaskAndSource:
    columns = find_label_columns(sample, options.actual, options.predicted)
    predicted = options.predicted or (None if options.threshold else columns.predicted)
    label_column = columns.actual or columns.predicted
    labels = sample.count_labels(label_column) if label_column else []
    scores = ScoreInference(sample, options, columns, labels)
    task = _infer_task(options, labels, has_predictions=bool(predicted or scores.class_scores.columns))
    column_list, is_guess = f"the columns are {format_list(sample.columns, 20)}", columns.is_actual_guess
    source = [Setting("actual", columns.actual or PLACEHOLDER, column_list if is_guess else "", is_guess)]
    source += [Setting("predicted", predicted)] if predicted else []
    source += scores.infer_settings(str(task.value) if task.key == "positive_class" else None, bool(predicted))
    if not any(setting.key in ("predicted", "score") and setting.is_enabled for setting in source):
        source.append(Setting("predicted", PLACEHOLDER, column_list, is_guess=True))
    return [task], source


def _infer_task(options: InitOptions, labels: list[str], has_predictions: bool) -> Setting:
    label_list = f"the labels are {format_list(labels)}" if labels else "no label column was found"
    if options.positive_class:
        return Setting("positive_class", options.positive_class, label_list)
    if options.average or (len(labels) > 2 and has_predictions):
        comment = f"macro, weighted or micro, or set a positive_class; {label_list}"
        return Setting("average", options.average or "macro", comment)
    conventional = (label for label in labels if normalize_label(label) in ("1", "yes", "positive"))
    guess = next(conventional, labels[-1] if labels else PLACEHOLDER)
    return Setting("positive_class", guess, f"the class that the model should find; {label_list}", is_guess=True)


def _suggest_optional_columns(sample: DataSample, inferred: list[Setting]) -> list[Setting]:
    """`frequency` and `weight` change every figure, so both using and ignoring such a column is a guess."""
    settings = []
    used_columns = {normalize_column_name(str(setting.value)) for setting in inferred}
    if (column := find_named_column(sample, FREQUENCY_NAMES)) and column not in used_columns:
        comment = f"if {quote_text(column)} is the number of cases that a row stands for"
        is_enabled = is_aggregated(
            sample, [str(each.value) for each in inferred if each.key in ("actual", "predicted")]
        )
        settings.append(Setting("frequency", column, comment, is_guess=True, is_enabled=is_enabled))
    if (column := find_named_column(sample, WEIGHT_NAMES)) and column not in used_columns:
        comment = f"if {quote_text(column)} is a sampling weight"
        settings.append(Setting("weight", column, comment, is_guess=True, is_enabled=False))
    if column := find_named_column(sample, ["id"]):
        settings.append(Setting("id", column, "rejects repeated cases", is_enabled=False))
    return settings
