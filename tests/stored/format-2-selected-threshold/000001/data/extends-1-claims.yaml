title: Insurance claims to investigate
about:
  purpose: Sends claims to an investigator. The threshold is selected on validation data. The data is synthetic.
  rationale: The team can investigate one claim in ten, and should find as much fraud as it can.

positive_class: fraud
metric: recall

subject: test
sources:
  validation: &claims
    path: data/claims.csv.gz
    where: {split: validation}
    actual: outcome
    score: score
    value: amount
  test:
    <<: *claims
    where: {split: test}
    threshold: {select_on: validation, maximize: recall, require: {metric: selection_rate, max: 10%}}

costs: {false_positive: 40, false_negative: value, currency: EUR}
