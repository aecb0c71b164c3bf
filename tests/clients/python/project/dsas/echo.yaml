input:
  fields: [id, text]
steps:
  rows:
    output: all
