retention: 900y
input: {fields: [id, {qty: integer}]}
steps:
  twice: {map: {qty: qty * 2}}
  out: {output: all}
