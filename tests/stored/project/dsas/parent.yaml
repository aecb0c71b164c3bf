retention: 900y
input: {fields: [id, {qty: integer}]}
steps:
  each: {run: {dsa: store, group: {rows: 1}}}
