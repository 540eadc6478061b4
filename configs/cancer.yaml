title: Breast cancer screening
about:
  model: Logistic regression
  purpose: >-
    Refers a breast mass for further tests. Out-of-fold predictions on the Wisconsin
    Diagnostic Breast Cancer data (Wolberg, Street and Mangasarian).
  rationale: A false alarm costs another test; a missed cancer can cost a life.

positive_class: malignant
metric: recall

sources:
  screening:
    path: data/cancer.csv
    actual: diagnosis
    score: risk
    threshold: 0.3

gates:
  - {metric: recall, min: 0.95}

output:
  templates: [report, summary]
