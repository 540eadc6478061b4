extends: topics.yaml
archive: format-2-multilabel
output: {templates: [report], formats: [md]}
