dsa: clean_parts
input: ../parts.csv
expect:
  cleaned: cleaned.tsv
  doubtful: doubtful.tsv
