description: Keep a list of the nights that have failed or were late
input:
  fields: [dsa, {job_id: integer}, step, error]
steps:
  store: {load: {connection: warehouse, table: alerts}}
