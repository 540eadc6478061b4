extends: scans.yaml
archive: format-2-clusters
output: {templates: [report], formats: [md]}
