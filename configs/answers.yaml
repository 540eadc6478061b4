title: Intents from a language model
about:
  purpose: Routes customer messages by the intent that a free-text answer names. The data is synthetic.

average: macro
metric: f1
unknown: wrong

sources:
  assistant:
    path: data/answers.jsonl
    actual: intent
    predicted: answer
    extract: 'Intent: (\w+)'
