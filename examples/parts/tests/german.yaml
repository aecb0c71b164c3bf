dsa: clean_parts
locale: de-AT
input:
  - [id, description]
  - [7, kondi cer 2.2nF thru hole 2nd src]
expect:
  cleaned:
    - [id, description, category]
    - [7, "Kondensator, 2,2 nF, Keramik, Bedrahtet Zweitquelle", Passive/Kondensatoren]
