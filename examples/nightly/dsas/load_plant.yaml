description: Clean one plant's stock, and keep it under the night's date
params:
  plant: {}
  day: {type: date, default: '#{Job.getPlanTime("yyyy-MM-dd")}'}
input:
  fields: [id, description, {qty: integer}]
steps:
  understand: {lens: {use: [electronics, fasteners], text: description}}
  date: {map: {day: $day}}
  store:
    load:
      connection: warehouse
      table: stock_${plant}
      template: merge
      key: [day, id]
      fields: [day, id, description, category, qty]
