description: Updates the rows whose key the table has, if they differ, and inserts the others.
key: unique
options:
  DELETE_MISSING: {default: false, description: Also deletes the table's rows whose key is not among the loaded ones.}
  CT_VARIABLE_NAME: {default: "", description: A variable that is set when the load commits.}
  CT_VARIABLE_ACTION: {default: "", description: "Its value: SQL over the loaded rows, such as max(updated)."}
tasks:
  - name: Delete
    option: DELETE_MISSING
    deletes_others: true
    target:
      sql: |
        <% target = odiRef.getTable("L", "TARG_NAME", "A"); %>
        delete from <%= target %>
        where not exists (
          select 1 from <%= odiRef.getFrom() %> S
          where <%= odiRef.getColList("S.[COL_NAME] = " + target + ".[COL_NAME]", " and ", "UK") %>)
  - name: Update
    target:
      sql: |
        <%
          target = odiRef.getTable("L", "TARG_NAME", "A");
          same = odiRef.getColList("T.[COL_NAME] = S.[COL_NAME]", " and ", "UK");
          differs = odiRef.getColList("(", "[DIFFERS]", " or ", ")", "UPD and !UK");
          changes = odiRef.getColList("[COL_NAME] = S.[COL_NAME]", ", ", "UPD and !UK");
          if (differs.isEmpty()) return;
          switch (odiRef.getInfo("DEST_TECHNO_NAME")) {
            case "MySQL": %>
        update <%= target %> T join <%= odiRef.getFrom() %> S on <%= same %>
        set <%= odiRef.getColList("T.[COL_NAME] = S.[COL_NAME]", ", ", "UPD and !UK") %> where <%= differs %>
        <% break; case "Oracle": %>
        merge into <%= target %> T using <%= odiRef.getFrom() %> S on (<%= same %>)
        when matched then update set <%= changes %> where <%= differs %>
        <% break; case "Microsoft SQL Server": %>
        update T set <%= changes %> from <%= target %> T join <%= odiRef.getFrom() %> S on <%= same %> where <%= differs %>
        <% break; default: %>
        update <%= target %> as T set <%= changes %> from <%= odiRef.getFrom() %> S where <%= same %> and <%= differs %>
        <% } %>
  - name: Insert
    target:
      sql: |
        insert into <%= target %> (<%= odiRef.getColList("[COL_NAME]", ", ", "INS") %>)<%=
          odiRef.getInfo("DEST_TECHNO_NAME").equals("PostgreSQL") ? " overriding system value" : "" %>
        select <%= odiRef.getColList("S.[COL_NAME]", ", ", "INS") %>
        from <%= odiRef.getFrom() %> S left join <%= target %> T on <%= same %>
        where <%= odiRef.getColList("T.[COL_NAME] is null", " and ", "UK") %>
  - name: Set the variable
    option: CT_VARIABLE_NAME
    after_integration: true
    sets: ${CT_VARIABLE_NAME}
    target:
      sql: select ${CT_VARIABLE_ACTION} from <%= odiRef.getTable("L", "COLL_NAME", "A") %>
