title: Seven cases
about:
  purpose: A synthetic example, small enough to check by hand.

positive_class: yes
classes: [no, yes]
metric: f1

sources:
  typed:
    counts: {tp: 3, tn: 1, fp: 2, fn: 1}
