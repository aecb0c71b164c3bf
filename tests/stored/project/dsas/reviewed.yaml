retention: 900y
input: {fields: [id, {qty: integer}]}
steps:
  check: {review: {edit: [qty]}}
  out: {from: check.approved, output: all}
