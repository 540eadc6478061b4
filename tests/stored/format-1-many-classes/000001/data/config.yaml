title: Handwritten digits
average: macro
metric: f1
sources:
  model: {path: data/digits.csv}
gates:
  - {metric: recall, min: 0.7, each: class}
archive: format-1-many-classes
