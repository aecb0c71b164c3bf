description: The built-in lens for electronics, with this company's own words
import: electronics
terms:
  Capacitor: [kondi]
  Second Source: [2nd src, alt mfr]
locales:
  de: {terms: {Second Source: Zweitquelle}}
