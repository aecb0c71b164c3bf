input:
  query:
    connection: erp
    sql: select ?::text as a, ?::text as b, ?::text as c
steps:
  rows:
    output: all
