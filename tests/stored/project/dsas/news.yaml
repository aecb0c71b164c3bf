retention: 900y
schedule: {cron: "0 0 1 1 *"}
steps:
  new: {query: {connection: db, sql: "select id, qty from parts", incremental: {field: qty}}}
  out: {output: all}
