description: Loads its rows, and then needs a file that is not there yet
retention: 900y
variables: {RUNS: {type: integer, default: 0}}
input: {fields: [id, {qty: integer}]}
steps:
  save: {load: {connection: db, table: saved}}
  count: {variable: {name: RUNS, increment: 1}}
  late: {read: late.csv}
  out: {from: input, after: late, output: all}
