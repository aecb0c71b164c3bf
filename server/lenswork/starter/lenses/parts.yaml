# Each standard form, with the variants that mean it.
terms:
  Resistor: [res, resistors]
  Capacitor: [cap, capacitors]
  Ceramic: [cer]
  Surface Mount: [smd, smt, surf mnt]
