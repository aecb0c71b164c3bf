description: Holds its slot until a file is there
retention: 900y
steps:
  late: {read: late.csv, retry: {times: 1, wait: 1h}}
  out: {output: all}
