dsa: clean
input: ../sample.csv
expect:
  cleaned:
    - [id, description, quality]
    - [1, Resistor Surface Mount 4K7 1%, 60]
    - [2, Capacitor Ceramic 100nF Surface Mount, 72]
