input:
  fields: [text, {qty: integer}, {price: "decimal(38,3)"}, {ratio: number}, {ok: boolean}, {day: date}, {at: timestamp}]
steps:
  rows:
    output: all
