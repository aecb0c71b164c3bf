description: Add or change a part in the source system
params:
  id: {type: integer}
  text: {}
steps:
  enter:
    procedure:
      - target:
          connection: erp
          sql: replace into parts values (:id, :text, max(datetime('now'), (select max(updated) from parts)))
