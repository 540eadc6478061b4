title: Synthetic payments
positive_class: fraud
metric: f2
costs: {false_positive: 5, false_negative: 100}
subject: current
sources:
  current: {path: current.csv, score: score, threshold: 0.4}
  previous: {path: previous.csv, score: score, threshold: 0.4}
segments: [region]
gates:
  - {metric: cost, no_worse_than: previous, margin: 200}
  - {metric: roc_auc, min: 0.8, each: region, min_cases: 30}
  - {metric: recall, no_worse_than: last_passed}
archive: ../format-2-methods-3
output: {formats: [pdf]}
