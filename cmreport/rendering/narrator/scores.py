"""Describes costs, thresholds and calibration."""

from cmreport.rendering.labels import join_phrases, quote_label
from cmreport.rendering.narrator.requirements import RequirementNarrator
from cmreport.results.evaluation import SourceResults
from cmreport.results.scores import OperatingPoint
from cmreport.utils.formatting import format_count, format_exact, format_number, format_percent

_CALIBRATION_ANSWERS = {
    "calibrated": "Yes: their mean gap from what happened is below the tolerance of {tolerance}.",
    "inconclusive": "This data cannot settle whether their mean gap from what happened is below {tolerance}.",
    "too-high": "No: they overstate the chance. They predict {predicted} positive cases, and {observed} were.",
    "too-low": "No: they understate the chance. They predict {predicted} positive cases, and {observed} were.",
    "miscalibrated": "No: some are too high and others too low, on average by more than {tolerance}.",
}


def _format_count_change(change: float) -> str:
    return f"{format_number(abs(change))} {'more' if change > 0 else 'fewer'}" if change else "just as many"


class ScoreNarrator(RequirementNarrator):
    def describe_cost(self) -> str:
        baselines = self._subject["cost_of_flagging"]
        if baselines is None:
            return ""
        nothing, everything = self.format_money(baselines["nothing"]), self.format_money(baselines["everything"])
        return (
            f"The errors cost {self.format_money(self._subject['cost'])}. "
            f"Flagging nothing would cost {nothing}, and flagging everything {everything}."
        )

    def describe_unit_costs(self) -> str:
        if not (costs := self._record["costs"]):
            return ""
        miss = "its own value" if costs["false_negative"] == "value" else self.format_money(costs["false_negative"])
        return f"A false alarm costs {self.format_money(costs['false_positive'])} and a miss {miss}."

    def describe_threshold_rule(self, source: SourceResults | None = None) -> str:
        source = source or self._subject
        if not (rule := source["threshold_selection"]):
            return ""
        phrases = [
            f"{self.format_metric_noun(each['metric'])} {self.format_bounds(each['metric'], each['min'], each['max'])}"
            for each in rule["require"]
        ]
        threshold, goal = format_exact(source["threshold"] or 0), self.format_metric_noun(rule["maximize"])
        condition = f" with {join_phrases(phrases)}" if phrases else ""
        return (
            f"The threshold {threshold} was chosen on {quote_label(rule['select_on'])}, for the best {goal}{condition}."
        )

    def describe_calibration(self) -> str:
        """Answer whether the scores can be read as probabilities."""
        if not (verdict := self._subject["scores"] and self._subject["scores"]["calibration_verdict"]):
            return ""
        return _CALIBRATION_ANSWERS[verdict["code"]].format(
            tolerance=self.format_absolute_difference(verdict["tolerance"], "prevalence"),
            predicted=format_percent(verdict["mean_predicted"]),
            observed=format_percent(verdict["observed_rate"]),
        )

    def format_threshold_goal(self, point: OperatingPoint) -> str:
        if point["reach"]:
            relation = "at most" if self.get_definition(point["goal"]).lower_is_better else "at least"
            return f"{self.format_metric_label(point['goal'])} {relation} {point['reach']:.0%}"
        return "Lowest cost" if point["goal"] == "cost" else f"Best {self.format_metric_noun(point['goal'])}"

    def _describe_effect(self, point: OperatingPoint) -> str:
        """Describe an operating point against the threshold in use."""
        caught, alarms = point["more_caught"], point["more_false_alarms"]
        if alarms:
            noun = "false alarm" if abs(alarms) == 1 else "false alarms"
            return f"would catch {_format_count_change(caught)} and raise {_format_count_change(alarms)} {noun}"
        if caught:
            return f"would catch {_format_count_change(caught)}, with no change in false alarms"
        return "would change nothing"

    def describe_best_threshold(self) -> str:
        """Describe the threshold with the lowest cost, else the best headline metric, if it beats the one in use."""
        scores, has_costs = self._subject["scores"], bool(self._record["costs"])
        goal = "cost" if has_costs else self._metric
        for point in scores["operating_points"] if scores else ():
            if point["beats_today"] and not point["reach"] and point["goal"] == goal:
                aim = "the lowest cost" if has_costs else f"the best {self.format_metric_noun()}"
                cost = f" ({self.format_money(point['cost'])})" if has_costs else ""
                outcomes = zip(self._record["gates"], point["passes_each_gate"], strict=False)
                failed_requirements = [self.describe_requirement(gate) for gate, passes in outcomes if passes is False]
                gates = f"{format_count(len(failed_requirements), 'gate')} ({'; '.join(failed_requirements[:2])})"
                caveat = f", but would break {gates}" if failed_requirements else ""
                if None in point["passes_each_gate"]:
                    caveat += "; not every gate can be checked there"
                threshold, effect = format_exact(point["typed"]), self._describe_effect(point)
                return f"On this data a threshold of {threshold} gives {aim}{cost}{caveat}. It {effect}."
        return ""
