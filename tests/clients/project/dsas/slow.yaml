input:
  query:
    connection: erp
    sql: select 'awake' as state from pg_sleep(?::float8)
steps:
  rows:
    output: all
