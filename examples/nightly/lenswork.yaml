connections:
  warehouse: {url: "sqlite:warehouse.db"}
calendars:
  office: {weekend: [sat, sun], holidays: [2027-01-01, 2027-12-24]}
