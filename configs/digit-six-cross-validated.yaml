# Needs the sklearn extra.
title: A detector of sixes, cross-validated
about:
  model: SGDClassifier
  purpose: Trained on 6 against the rest. UCI handwritten digits (Alpaydin and Kaynak).

positive_class: 6
metric: f1

sources:
  detector:
    path: data/digit-pixels.csv.gz
    actual: digit
    cross_validate:
      estimator: SGDClassifier
      params: {random_state: 42}
      folds: 3
