title: Is it a 6?
about:
  model: SGDClassifier
  purpose: The ten-digit reader, judged on 6 against all other digits. UCI handwritten digits (Alpaydin and Kaynak).

positive_class: 6
metric: f1

sources:
  reader: {path: data/digits.csv}
