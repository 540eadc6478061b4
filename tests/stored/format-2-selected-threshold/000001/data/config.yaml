extends: claims.yaml
archive: format-2-selected-threshold
output: {templates: [report], formats: [md]}
