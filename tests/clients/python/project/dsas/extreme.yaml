description: Times that Python's types cannot hold
input:
  fields: [{number: integer}]
steps:
  derive:
    sql: >
      select arrow_cast(arrow_cast(number, 'Int32'), 'Date32') as day,
        arrow_cast(number, 'Timestamp(Nanosecond, None)') as fine
      from input
  rows:
    output: all
