description: The warehouse's parts
input:
  query: {connection: warehouse, sql: "select id, description, category from parts order by id"}
steps:
  parts: {output: all}
