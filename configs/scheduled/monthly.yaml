extends: base.yaml
window: {last: 1 month}
period: {column: ts, every: week}
archive: archive/monthly
