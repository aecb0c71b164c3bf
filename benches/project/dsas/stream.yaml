description: W3, stored once with the types that the peers send, and then read again and again
input:
  fields: [{id: integer}, description, {quantity: integer}, {price: number}]
steps:
  narrow:
    map:
      quantity: arrow_cast(quantity, 'Int32')
  out:
    output: all
