extends: base.yaml
window: {last: 1 week}
archive: archive/weekly
