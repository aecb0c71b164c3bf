description: Clean a supplier's parts, and have a person look at the doubtful ones
input:
  fields: [id, description]
steps:
  keep:
    map: {original: description}
  understand:
    lens: {use: [electronics, fasteners], text: original}
  triage:
    route: {sure: quality >= 80, unsure: otherwise}
  doubtful:
    sql: select id, original, description, category, quality from triage.unsure
  check:
    review:
      instructions: Correct the description and the category. Reject what is no part.
      edit: [description, category]
      deadline: 7d
      on_deadline: reject
  cleaned:
    from: [triage.sure, check.approved]
    output: [id, description, category]
  refused:
    from: check.rejected
    output: [id, original, error]
