description: Classify a supplier's list with a learned lens, merge its duplicates, and have a person look at the rest
input:
  fields: [id, text]
steps:
  understand:
    lens: {use: catalog, text: text, attributes: [material, colour]}
  triage:
    route: {sure: "quality >= 60 and unparsed = ''", unsure: otherwise}
  twins:
    from: triage.sure
    match: {fields: category}   # and the attributes that the lens has found
  doubtful:
    sql: |
      select id, text, category, material, colour, 'the lens is unsure' as why from triage.unsure
      union all
      select id, text, category, material, colour, concat('like ', match_id, ': ', match_reason) from twins.doubtful
      order by id
  check:
    review:
      instructions: Correct the category. Reject a duplicate, and what does not belong in the catalogue.
      edit: [category, material, colour]
      examples: {id: id, text: text, category: category}
  products:
    from: [twins.new, check.approved]
    output: [id, text, category, material, colour]
  duplicates:
    from: twins.duplicate
    output: [id, match_id, match_reason]
