# What the fraud reports share. Each config beside this one extends it.
title: Card fraud, ${window}
about:
  owner: Risk analytics
  purpose: Flags card payments for review. The data is synthetic.

positive_class: fraud
metric: f2

# A chargeback arrives up to 30 days after its payment.
window: {column: ts, delay: 30 days}

sources:
  current:
    path: ../data/payment-log
    where: {is_test: false}
    id: payment_id
    duplicates: {keep: last, by: ts}
    score: score
    threshold: 0.2
    truth: {path: ../data/chargebacks.csv, absent: legit}

segments: [channel]

gates:
  - {metric: recall, min: 0.75, significant: true}
  - {metric: cases, min: 1000, severity: warn}

output:
  templates: [report, summary]
