description: Keeps every version of a row (a slowly changing dimension of type 2). A row that differs closes the old one.
key: versions
columns: {VALID_FROM: timestamp, VALID_TO: timestamp, CURRENT_FLAG: boolean}
options:
  VALID_FROM: {default: valid_from, description: The column with the time in UTC at which a version was loaded.}
  VALID_TO: {default: valid_to, description: The column with the time at which it was closed; NULL until then.}
  CURRENT_FLAG: {default: is_current, description: "The column that marks the newest version: true, 1, or as text Y."}
  CT_VARIABLE_NAME: {default: "", description: A variable that is set when the load commits.}
  CT_VARIABLE_ACTION: {default: "", description: "Its value: SQL over the loaded rows, such as max(updated)."}
tasks:
  - name: Close
    target:
      sql: |
        <%
          target = odiRef.getTable("L", "TARG_NAME", "A");
          database = odiRef.getInfo("DEST_TECHNO_NAME");
          now = (database.equals("PostgreSQL") || database.equals("Oracle") ? "timestamp '" : "'")
            + odiRef.getInfo("UTC_TIME") + "'";
          types = odiRef.getTargetColList("", "[COL_NAME]=[DEST_DT]", ";", "", "not MAP");
          isText = types.matches("(?i)(.*;)?${CURRENT_FLAG}=[^;]*(char|text).*");
          yes = isText ? "'Y'" : "'1'";
          no = isText ? "'N'" : "'0'";
          current = odiRef.getColList("T.[COL_NAME] = S.[COL_NAME]", " and ", "UK") + " and "
            + (isText ? "upper(T.${CURRENT_FLAG}) in ('Y', 'YES', 'T', 'TRUE', '1')" : "T.${CURRENT_FLAG} = '1'");
          differs = odiRef.getColList("(", "[DIFFERS]", " or ", ")", "UPD and !UK");
          if (differs.isEmpty()) return;
          switch (database) {
            case "MySQL": %>
        update <%= target %> T join <%= odiRef.getFrom() %> S on <%= current %>
        set T.${VALID_TO} = <%= now %>, T.${CURRENT_FLAG} = <%= no %> where <%= differs %>
        <% break; case "Oracle": %>
        update <%= target %> T set ${VALID_TO} = <%= now %>, ${CURRENT_FLAG} = <%= no %>
        where exists (select 1 from <%= odiRef.getFrom() %> S where <%= current %> and <%= differs %>)
        <% break; case "Microsoft SQL Server": %>
        update T set ${VALID_TO} = <%= now %>, ${CURRENT_FLAG} = <%= no %>
        from <%= target %> T join <%= odiRef.getFrom() %> S on <%= current %> where <%= differs %>
        <% break; default: %>
        update <%= target %> as T set ${VALID_TO} = <%= now %>, ${CURRENT_FLAG} = <%= no %>
        from <%= odiRef.getFrom() %> S where <%= current %> and <%= differs %>
        <% } %>
  - name: Insert
    target:
      sql: |
        insert into <%= target %> (<%= odiRef.getColList("[COL_NAME]", ", ", "INS") %>, ${VALID_FROM}, ${CURRENT_FLAG})
        select <%= odiRef.getColList("S.[COL_NAME]", ", ", "INS") %>, <%= now %>, <%= yes %>
        from <%= odiRef.getFrom() %> S left join <%= target %> T on <%= current %>
        where T.${CURRENT_FLAG} is null
  - name: Set the variable
    option: CT_VARIABLE_NAME
    after_integration: true
    sets: ${CT_VARIABLE_NAME}
    target:
      sql: select ${CT_VARIABLE_ACTION} from <%= odiRef.getTable("L", "COLL_NAME", "A") %>
