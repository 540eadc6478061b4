title: Market-crash warning, for a fund that sells on each one
about:
  purpose: Warns of a crash in the coming days. The data is synthetic.
  rationale: Selling in vain is expensive, so a warning has to be right.

positive_class: crash
metric: f0.5

sources:
  warning:
    path: data/market-crash.csv
    actual: outcome
    score: risk
    threshold: 0.3

output:
  templates: [report, summary]
