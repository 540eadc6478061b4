title: Market-crash warning, for a newsletter
about:
  purpose: Warns of a crash in the coming days. The data is synthetic.
  rationale: Crying wolf and staying silent cost the same trust.

positive_class: crash
metric: f1

sources:
  warning:
    path: data/market-crash.csv
    actual: outcome
    score: risk
    threshold: 0.3

output:
  templates: [report, summary]
