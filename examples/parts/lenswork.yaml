connections:
  # Only clean_stock uses this. It reads a table `parts (id, description, plant)`.
  erp: {url: "postgres://lenswork@127.0.0.1:5432/erp"}
