title: Spam filter
about:
  purpose: Moves unwanted mail out of the inbox. The data is synthetic.
  rationale: A real message lost in the spam folder is worse than a spam let through.

positive_class: spam
metric: precision

sources:
  filter: {path: data/spam.csv}

output:
  templates: [report, summary]
