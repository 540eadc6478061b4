extends: loans.yaml
archive: format-2-fairness
output: {templates: [report], formats: [md]}
