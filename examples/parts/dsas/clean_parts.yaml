description: Clean and classify suppliers' part descriptions
input:
  fields: [id, description]
steps:
  tidy:
    map:
      description: trim(regexp_replace(description, '\s+', ' ', 'g'))
  understand:
    lens: {use: parts, text: description}
  name_kind:
    map:
      kind: regexp_extract(description, '\b(Resistor|Capacitor|Inductor|Ferrite Bead|LED|Diode|MOSFET|Transistor|Crystal|Fuse|Varistor|Thermistor|Regulator|Connector|Screw|Washer)\b')
  classify:
    lookup: {file: categories.csv, key: kind, fields: [category], cache: 5m}
  triage:
    route:
      sure: category is not null
      unsure: otherwise
  cleaned:
    from: triage.sure
    output: [id, description, category]
  doubtful:
    from: triage.unsure
    output: [id, description, quality, unparsed]
