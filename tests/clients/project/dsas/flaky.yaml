description: Counts its runs, and then fails the first time that it draws a number
params:
  supplier: {default: acme}
variables:
  RUNS: {type: integer, default: 0, per: [supplier]}
  LABEL: {default: none}
steps:
  count:
    variable: {name: RUNS, increment: 1}
  prepare:
    procedure:
      - target: {connection: erp, sql: drop sequence if exists draws}
      - target: {connection: erp, sql: create sequence draws minvalue 0}
  draw:
    procedure:
      - target: {connection: erp, sql: "select 12 / nextval('draws') as share"}
  rows:
    from: draw
    output: all
