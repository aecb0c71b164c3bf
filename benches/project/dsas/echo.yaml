description: Gives its input back, to time a client
input:
  fields: [id, text]
steps:
  out:
    output: all
