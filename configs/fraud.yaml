title: Card fraud review, ${month}
vars: {month: November 2026, threshold: 0.15}
about:
  model: fraud-gbm 4.2
  owner: Risk analytics
  purpose: Flags card payments for review. Covers the last twelve months. The data is synthetic.
  rationale: A missed fraud costs far more than a needless review.
  sign_off: [Model owner, Validator]

positive_class: fraud
metric: f2

subject: new model
sources:
  new model: &payments
    path: data/payments.csv.gz
    actual: label
    score: new_score
    threshold: ${threshold}
  old model:
    <<: *payments
    score: old_score

segments:
  - region
  - {column: amount, bins: [25, 100, 500]}
period: {column: day, every: month}
costs: {false_positive: 5, false_negative: 200, currency: EUR}

gates:
  - {metric: f2, min: 0.75}
  - {metric: false_positive_rate, max: 0.02}
  - {metric: recall, min: 0.7, each: region}
  - {metric: f2, no_worse_than: old model}

output:
  templates: [report, summary]
