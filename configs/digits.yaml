title: Handwritten digits
about:
  model: SGDClassifier
  purpose: Reads the digits 0 to 9. Out-of-fold predictions on the UCI handwritten digits (Alpaydin and Kaynak).

average: macro
metric: f1

sources:
  reader: {path: data/digits.csv}

output:
  templates: [report, summary]
