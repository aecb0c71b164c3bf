description: Load each plant's stock on every workday, and report how that went
schedule: {cron: "30 1 * * *", timezone: Europe/Berlin, calendar: office, days: workdays, late_after: 2h}
on_failure: alert
steps:
  stock: {read: stock.csv}
  by_plant: {sql: "select * from stock order by plant, id"}
  per_plant:
    run:
      dsa: ./load_plant
      group: {field: plant}
      params: {plant: {field: plant}}
      copies: 4
  outcomes:
    sql: >-
      select plant, ExecutionResult as loaded, ExecutionLinesOutput as inserted, error
      from per_plant.results order by plant
  save: {write: 'reports/#{Job.getPlanTime("yyyy-MM-dd")}.csv'}
  report: {output: all}
