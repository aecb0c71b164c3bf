description: Clean and classify the parts of one plant, read from the ERP database
input:
  query:
    connection: erp
    sql: select id, description from parts where plant = ? order by id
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
