description: Sends the rows back
input:
  fields: [id, text]
steps:
  rows:
    output: all
