steps:
  day:
    variable: {name: DAY, set: '#{Job.getPlanTime("yyyy-MM-dd HH:mm")}'}
  rows:
    from: day
    output: all
