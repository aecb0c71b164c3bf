description: Classify a supplier's list with a learned lens, merge its duplicates, and have a person look at the rest
input:
  fields: [id, text]
steps:
  understand:
    lens: {use: catalog, text: text, attributes: [material, colour]}
  triage:
    route: {sure: "quality >= 60 and unparsed = ''", unsure: otherwise}
  merge:
    from: triage.sure
    match: {fields: category}
  doubtful:
    from: [triage.unsure, merge.doubtful]
    map: {why: "coalesce(match_reason, 'the lens is unsure')"}
  check:
    review:
      instructions: Correct the category. Reject a duplicate, and what does not belong in the catalogue.
      edit: [category, material, colour]
      examples: {id: id, text: text, category: category}
  products:
    from: [merge.new, check.approved]
    output: [id, text, category, material, colour]
  duplicates:
    from: merge.duplicate
    output: [id, match_id, match_reason]
