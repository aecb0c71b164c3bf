dsa: clean_parts
locale: de-AT
input:
  - [id, description]
  - [7, cap cer 1nF thru hole]
expect:
  cleaned:
    - [id, description, category]
    - [7, Capacitor Keramik 1nF bedrahtet, Passives/Capacitors]
