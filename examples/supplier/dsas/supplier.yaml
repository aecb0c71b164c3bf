description: Clean a supplier's price list, and give one row for each part with its lowest price
input:
  fields: [Art.-No., Item Description, Unit Price]
steps:
  tidy:
    map:
      id: trim("Art.-No.")
      original: trim("Item Description")
      price: parse("Unit Price", 'decimal(10,4)', 'de')
  understand:
    lens: {use: electronics, text: original}
  twins:
    match: {fields: [description]}
  check:
    from: twins.doubtful
    review: {instructions: Approve a row if it is the same part as its counterpart., edit: []}
  # A counterpart may itself have been merged into another row.
  merged:
    sql: |
      with recursive links as (
        select id, cluster as kept from twins.duplicate
        union all select id, match_id from check.approved
      ), chain as (
        select id, kept from links
        union all select chain.id, links.kept from chain join links on chain.kept = links.id
      )
      select id, kept from chain where kept not in (select id from links) order by id
  cheapest:
    sql: |
      select coalesce(merged.kept, tidy.id) as id, min(price) as price
      from tidy left join merged on tidy.id = merged.id group by 1
  priced:
    from: [twins.new, check.rejected]
    lookup: {step: cheapest, key: id, fields: [price]}
  parts:
    output: [id, description, category, price]
  duplicates:
    from: merged
    output: all
