description: W2, with 200 abbreviations and three patterns
input:
  fields: [{id: integer}, description, {quantity: integer}, price]
steps:
  in_stock:
    filter: quantity > 0
  tidy:
    map:
      description: upper(trim(regexp_replace(description, ' +', ' ', 'g')))
  expand:
    lens: {use: abbreviations, text: description}
  extract:
    map:
      voltage: regexp_match(description, '\b[0-9]+(?:\.[0-9]+)?V(?:DC|AC)?\b')[1]
      value: regexp_match(description, '\b[0-9]+(?:\.[0-9]+)?(?:KOHM|OHM|UF|NF|PF|UH|MM)\b')[1]
      package: regexp_match(description, '\b(?:0402|0603|0805|1206|(?:SOT|SOIC|TO|QFN|DIP)-[0-9]+)\b')[1]
  out:
    output: [id, description, quantity, price, voltage, value, package]
