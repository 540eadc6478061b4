title: Card fraud
vars: {threshold: 0.15}
about: {purpose: A stored run for the tests. The data is synthetic., sign_off: [Validator]}
positive_class: fraud
metric: f2
subject: new
sources:
  new: {path: data/payments.csv.gz, actual: label, score: new_score, threshold: "${threshold}"}
  old: {path: data/payments.csv.gz, actual: label, score: old_score, threshold: 0.15}
segments: [region]
period: {column: day, every: quarter}
costs: {false_positive: 5, false_negative: 200, currency: EUR}
gates:
  - {metric: recall, min: 0.7, each: region}
  - {metric: f2, no_worse_than: old}
  - {metric: f2, no_worse_than: last_passed}
output: {templates: [report, board/board.html.j2], logo: board/logo.svg}
archive: format-1-two-classes
