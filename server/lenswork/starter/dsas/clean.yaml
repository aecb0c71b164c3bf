description: Bring part descriptions into one wording
input:
  fields: [id, description]
steps:
  tidy:
    map:
      description: trim(regexp_replace(description, '\s+', ' ', 'g'))
  understand:
    lens: {use: parts, text: description}
  cleaned:
    output: [id, description, quality]
