title: Topics of support tickets
about:
  purpose: Tags each ticket with any number of six topics. The data is synthetic.

task: multilabel
average: macro
metric: f1

sources:
  tagger: {path: data/topics.csv, label_separator: "|"}

output:
  templates: [report, summary]
