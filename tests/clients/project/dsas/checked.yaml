description: Has a person look at the parts that are out of stock
input:
  fields: [id, description, {qty: integer}]
steps:
  triage:
    route: {some: qty > 0, none: otherwise}
  in_stock:
    from: triage.some
    output: all
  check:
    from: triage.none
    review:
      instructions: Count them again.
      edit: [description, qty]
      examples: {id: id, text: description, count: qty}
  counted:
    from: check.approved
    output: all
  refused:
    from: check.rejected
    output: [id, error]
