input:
  fields: [id, {qty: integer}]
steps:
  triage:
    route: {some: qty > 0, none: otherwise}
  in_stock:
    from: triage.some
    output: all
  sold_out:
    from: triage.none
    output: all
