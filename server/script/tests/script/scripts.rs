//! The language inside tags.

use lenswork_script::{Scripts, Tags, Template};

use crate::support::{assert_fails, assert_makes, world};

#[test]
fn numbers() {
    assert_makes(&[
        ("<%= 9 / 2 %> <%= 9 / 2.0 %> <%= -9 % 4 %> <%= 1e10 %> <%= 1f / 3 %>", "4 4.5 -1 1.0E10 0.33333334"),
        ("<%= 2147483647 + 1 %> <%= 2147483647 + 1L %> <%= -2147483648 %>", "-2147483648 2147483648 -2147483648"),
        ("<%= 5L - 2147483648 %> <%= (5L) - 2147483648 %> <%= 3000000000 %>", "-2147483643 -2147483643 3000000000"),
        ("<% byte b = 127; b++; char c = 'a'; c += 2; int i = 7; i *= 1.5; %><%=b%> <%=c%> <%=i%>", "-128 c 10"),
        (r#"<%= new Integer("15").intValue() + 1 %> <%= Integer.toHexString(254) %> <%= 1_000 %>"#, "16 fe 1000"),
        ("<% letter = 'x'; letter++; %><%= letter %> <%= true ^ true %>", "y false"),
        ("<% int i = Math.round(2.5f); %><%= i %> <%= Math.round(9007199254740993L) %>", "3 9007199254740993"),
    ]);
}

#[test]
fn strings() {
    assert_makes(&[
        (
            r#"<% String s = " Fig "; %><%= s.trim().toUpperCase() + s.length() + s.charAt(1) + s.indexOf('g') %>"#,
            "FIG5F3",
        ),
        (
            r#"<%= "ab" == "a" + "b" %> <%= "ab".equals("aB") %> <%= 1 + 2 + "x" + 1 + 2 + null %>"#,
            "true false 3x12null",
        ),
        (r#"<%= "a😀b".length() %> <%= "a😀b".indexOf("b") %> <%= "a😀b".substring(0, 2) %>"#, "4 3 a😀"),
        (r#"<% for (char c : "a😀".toCharArray()) out.print(c); %> <%= "\ud83d\ude00\101" %>"#, "a😀 😀A"),
        (r#"<% b = new StringBuffer(); b.append("x,").append(2).append(','); b.setLength(3); %><%=b%>"#, "x,2"),
        (r#"<% cs = "hi".toCharArray(); %><%= new String(cs) + new StringBuilder().append(cs) %>"#, "hihi"),
        (r#"<%= String.format("%03d-%s", 4, "x") %> <%= String.join("/", "p", "q") %>"#, "004-x p/q"),
        (r#"<%= "k=v".replaceAll("(?<key>.)=", "${key}:") %>"#, "k:v"),
        (r#"<%= System.getProperty("file.separator") %><%= System.getProperty("user.home") %>"#, "/null"),
    ]);
}

#[test]
fn statements() {
    assert_makes(&[
        ("<% n = 3; while (n > 0 && !(n == 9 || false)) out.print(n--); %>", "321"),
        ("<% if (true) do out.print(1); while (false); else out.print(2); %>", "1"),
        ("<% for (int a = 0, b = 4; a < b; a++, b--) out.print(a * b); %>", "03"),
        ("<% while (true) { %><% break %><% out.print(1); } %>end", "end"),
        (r#"<% switch ("b") { case "a": %>A<% case "b": %>B<% default: %>C<% } %>"#, "BC"),
        ("<% { int inner = 1; loose = 2; } %><%= inner == void %> <%= loose %>", "true 2"),
        ("<% import java.util.*; java.util.List<String> l = new java.util.ArrayList<>(); %><%= l %>", "[]"),
    ]);
}

#[test]
fn collections() {
    assert_makes(&[
        ("<% int[][] g = new int[2][3]; g[1][2] = 5; %><%= g[1][2] + g[0].length %>", "8"),
        (r#"<% String names[] = {"x", "y"}; for (String n : names) { %>(<%=n%>)<% } %>"#, "(x)(y)"),
        (
            "<% a = new ArrayList(); b = a; b.add(4); b.add(0, 3); %><%= a %> <%= a.equals(List.of(3, 4)) %>",
            "[3, 4] true",
        ),
        (
            r#"<% Map<String, List<Integer>> m = new TreeMap<>(); m.put("z", null); m.put("k", List.of(1));
               for (Map.Entry<String, List<Integer>> e : m.entrySet()) out.print(e); %>"#,
            "k=[1]z=null",
        ),
        ("<% it = new TreeSet(List.of(2, 1, 2)).iterator(); while (it.hasNext()) out.print(it.next()); %>", "12"),
    ]);
}

#[test]
fn functions_and_exceptions() {
    assert_makes(&[
        ("<%= fact(20) %><% long fact(int n) { return n < 2 ? 1 : n * fact(n - 1); } %>", "2432902008176640000"),
        ("<% void cell(v) { %>[<%=v%>]<% } cell(1); cell(2); %>", "[1][2]"),
        ("<% f(a) { return 1; } f(a, b) { return 2; } %><%= f(0) + f(0, 0) %>", "3"),
        ("<% total = 0; add(n) { total += n; own = 1; } add(4); %><%= total %> <%= own == void %>", "4 true"),
        ("<% f() { try { return 1; } finally { out.print(0); } } %><%= f() %>", "01"),
        (
            r#"<% try { throw new OdiKMException("no key"); } catch (Exception e) { out.print(e.getMessage()); } %>"#,
            "no key",
        ),
        ("<% try { x = 1 / 0; } catch (NullPointerException | ArithmeticException e) { %>caught<% } %>", "caught"),
        ("<%= new RuntimeException() %>", "java.lang.RuntimeException"),
        (r#"<% s = "kept"; try { s += new Date(Long.MAX_VALUE); } catch (Exception e) {} %><%= s %>"#, "kept"),
    ]);
}

#[test]
fn errors_have_their_place() {
    assert_fails(&[
        ("é\n<%= 4 ‸/ 0 %>", "ArithmeticException: / by zero"),
        (r#"<% throw ‸new OdiKMException("no key"); %>"#, "OdiKMException: no key"),
        ("<% s = null; s.‸trim(); %>", "NullPointerException"),
        ("<% a = new int[2]; x = a‸[2]; %>", "Index 2 out of bounds"),
        ("<% int i = ‸2.5; %>", "does not fit in an int"),
        ("<% if (‸3) {} %>", "true or false"),
        ("<% f() { return ‸missing; } f(); %>", "`missing` is not defined"),
        ("<%= \"longer than its tag\".repeat(9) %> ${city} <@= 8 ‸% 0 @>", "/ by zero"),
        ("<% for (k = 0; k < 3; k++) { %><?= 6 ‸/ (2 - <%=k%>) ?><% } %>", "/ by zero"),
        ("<%= 1 %> <?= 8 / 2 ?> <?= 8 ‸/ 0 ?>", "/ by zero"),
    ]);
}

#[test]
fn variables_and_functions_survive_a_checkpoint() {
    let run = |source: &str, scripts: &mut Scripts| Template::new(source, Tags::All).render(scripts, &mut world());
    let mut scripts = Scripts::default();
    let before = r#"<? a = new ArrayList(); b = a; ring = new ArrayList(); ring.add(ring); int small = 1; nan = 0.0 / 0;
        m = new HashMap(); for (k = 0; k < 40; k++) m.put(k, a); for (k = 0; k < 40; k++) if (k != 3 && k != 17) m.remove(k);
        text = new StringBuilder("${city}"); greet(who) { return who + " in ${city}"; } ?><@ a = 'c'; @>"#;
    run(before, &mut scripts).unwrap();
    let stored = serde_json::to_string(&scripts).unwrap();
    for mut copy in [serde_json::from_str(&stored).unwrap(), scripts.clone(), scripts] {
        let after = r#"<? a.add(1); ?><?=b?> <?=m?> <?=ring.get(0) == ring?> <?=nan?> <?=greet("Ida")?> <@=a@>"#;
        assert_eq!(run(after, &mut copy).unwrap().as_str(), "[1] {3=[1], 17=[1]} true NaN Ida in Oslo c");
        assert!(run("<?=text?>", &mut copy).unwrap().has_foreign_data());
        assert!(run("<? small = 0.5; ?>", &mut copy).unwrap_err().to_string().contains("an int"));
    }
}
