connections:
  erp: {url: "sqlite:erp.db"}
  warehouse: {url: "sqlite:warehouse.db"}
