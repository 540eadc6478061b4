extends: base.yaml
window: {last: 1 week}
archive: {path: ../format-2-windows-signed, signing_key: ../k.pem}
output: {templates: [report], formats: [md]}
