description: W2, tidy and filter only
input:
  fields: [{id: integer}, description, {quantity: integer}, price]
steps:
  in_stock:
    filter: quantity > 0
  tidy:
    map:
      description: upper(trim(regexp_replace(description, ' +', ' ', 'g')))
  out:
    output: all
