description: The built-in lens alone
input:
  fields: [id, text]
steps:
  read:
    lens: {use: electronics, text: text}
  out:
    output: [id, description, category, quality]
