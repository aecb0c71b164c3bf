description: Clean and classify suppliers' part descriptions
input:
  fields: [id, description]
steps:
  understand:
    lens: {use: [parts, fasteners], text: description}
  triage:
    route:
      sure: quality >= 60
      unsure: otherwise
  cleaned:
    from: triage.sure
    output: [id, description, category]
  doubtful:
    from: triage.unsure
    output: [id, description, quality, unparsed]
