description: Has no output
params:
  least: {type: integer, default: 1}
input:
  fields: [{qty: integer}]
steps:
  some:
    filter: qty >= $least
