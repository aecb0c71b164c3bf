description: Puts the rows in place of all that the table holds.
options:
  CT_VARIABLE_NAME: {default: "", description: A variable that is set when the load commits.}
  CT_VARIABLE_ACTION: {default: "", description: "Its value: SQL over the loaded rows, such as max(updated)."}
tasks:
  - name: Delete
    deletes_others: true
    target:
      sql: delete from <%= odiRef.getTable("L", "TARG_NAME", "A") %>
  - name: Insert
    copy_rows: true
  - name: Set the variable
    option: CT_VARIABLE_NAME
    after_integration: true
    sets: ${CT_VARIABLE_NAME}
    target:
      sql: select ${CT_VARIABLE_ACTION} from <%= odiRef.getTable("L", "COLL_NAME", "A") %>
