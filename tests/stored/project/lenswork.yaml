audit_retention: 900y
slots: {low: 1}
connections:
  db: {url: "sqlite:parts.db"}
