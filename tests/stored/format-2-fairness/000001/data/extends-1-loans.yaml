title: Loan approvals, fairness audit
about:
  model: credit-score 2.1
  owner: Retail lending
  purpose: Approves the applicants that it expects to repay. The data is synthetic.
  rationale: A default costs more than a declined good applicant.
  intended_use: Unsecured personal loans, with a manual review of declined applications.
  population: Applicants aged 18 to 75 whose loans have matured.
  limitations: Outcomes are known only for loans that were granted.
  sign_off: [Model owner, Validator]

positive_class: repaid
metric: precision

sources:
  model:
    path: data/loans.csv.gz
    actual: outcome
    score: score
    threshold: 0.5

segments:
  - {column: sex, fairness: true}
  - {column: age, bins: [30, 45, 60], fairness: true}

gates:
  - {metric: precision, min: 0.9}
  - {metric: selection_rate, each: sex, min_ratio: 0.8}
  - {metric: selection_rate, each: age, min_ratio: 0.8}
  - {metric: recall, each: age, max_difference: 0.05, severity: warn}

output:
  templates: [report, summary]
