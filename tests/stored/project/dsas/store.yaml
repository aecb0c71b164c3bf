retention: 900y
input: {fields: [id, {qty: integer}]}
steps:
  save: {load: {connection: db, table: parts}}
