# A template, logo and colour of one's own.
title: Spam filter
about:
  purpose: Moves unwanted mail out of the inbox. The data is synthetic.

positive_class: spam
metric: precision

sources:
  filter: {path: data/spam.csv}

output:
  templates: [board/board.html.j2]
  formats: [html, pdf, md]
  paper: letter
  logo: board/logo.svg
  accent: "#6b2d5c"
