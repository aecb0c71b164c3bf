description: Keep the warehouse's parts current, cleaned and classified
steps:
  # Only so that the example has a source system.
  make_erp:
    procedure:
      - target:
          connection: erp
          sql: |
            create table if not exists parts (id integer primary key, text text, updated timestamp);
            insert or ignore into parts values
              (1, 'RES SMD 4K7 OHM 1% 1/10W 0603', '2027-01-01 08:00:00'),
              (2, 'CAP CER 100nF 50V X7R 0805', '2027-01-01 08:00:00'),
              (3, 'HEX BOLT M8x40 8.8 ZN', '2027-01-01 09:30:00')

  changed:
    query:
      connection: erp
      sql: select id, text, updated from parts
      incremental: {field: updated, lag: 5m}
  understand:
    lens: {use: [electronics, fasteners], text: text}
  store:
    load: {connection: warehouse, table: parts, template: merge, key: id, fields: [id, description, category, updated]}
  counts:
    from: store.stats
    output: [rows_inserted, rows_updated]
