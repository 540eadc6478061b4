title: Retinopathy screening
about:
  model: retina-net 3
  purpose: Refers eye scans to a specialist. Each patient has several scans. The data is synthetic.
  rationale: A missed case can cost eyesight, and a false alarm costs one appointment.
  population: Adults with diabetes at three clinics.
  reference_standard: Simulated diagnosis of each patient.
  sign_off: [Clinical lead]

positive_class: retinopathy
metric: sensitivity
prevalence: [2%, 10%]

sources:
  screening:
    path: data/scans.csv
    actual: diagnosis
    score: score
    threshold: 0.2
    cluster: patient

segments: [site]

gates:
  - {metric: sensitivity, min: 0.85, confident: true}
  - {metric: specificity, min: 0.8}

output:
  templates: [report, summary]
