description: Tidy descriptions
params:
  category: {default: Passives}
input:
  fields: [id, description]
steps:
  tidy:
    map: {description: upper(trim(description)), category: $category}
  wanted:
    filter: description <> ''
  cleaned:
    output: [id, description, category]
