description: W1, ten rows trimmed and in upper case
input:
  fields: [id, description, supplier]
steps:
  tidy:
    map:
      id: upper(trim(id))
      description: upper(trim(description))
      supplier: upper(trim(supplier))
  out:
    output: all
