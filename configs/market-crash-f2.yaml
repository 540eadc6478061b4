title: Market-crash warning, for savers
about:
  purpose: Warns of a crash in the coming days. The data is synthetic.
  rationale: Sitting through a crash is worse than a few days out of the market.

positive_class: crash
metric: f2

sources:
  warning:
    path: data/market-crash.csv
    actual: outcome
    score: risk
    threshold: 0.3

output:
  templates: [report, summary]
