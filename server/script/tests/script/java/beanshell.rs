//! Programs from a grammar, in which `«name»` stands for one of that rule's forms.
//!
//! Left out, since we differ on purpose: `==` on strings, `equals` between an int and a long, characters with two
//! halves, and the messages of exceptions.
//!
//! Left out, since BeanShell 2.0b4 differs from Java: varargs (so `String.format` gets an array), `float`
//! arithmetic, `^` on booleans, `finally` after a `return`, and assignment beyond an array, which it cannot catch.

use super::{Case, assert_agree};
use crate::support::Dice;

/// A rule's name, the forms that end it, and the forms that go deeper. `¦` divides forms.
const RULES: &[(&str, &str, &str)] = &[
    ("small", "0¦1¦1¦2¦2¦3", ""),
    ("index", "0¦0¦0¦1¦1¦2¦(i & 3)¦(j % 3)", ""),
    ("arithmetic", "+¦-¦*", ""),
    ("bits", "&¦|¦^", ""),
    ("shift", "<<¦>>¦>>>", ""),
    ("order", "<¦<=¦>¦>=¦==¦!=", ""),
    (
        "int",
        "i¦j¦0¦1¦7¦(-3)¦33¦255¦0x7f¦017¦46341¦2147483647¦Integer.MIN_VALUE¦a[«small»]¦a.length",
        "(«int» «arithmetic» «int»)¦(«int» «arithmetic» «int» «arithmetic» «int»)¦(«int» / («int» | 1))¦\
         («int» % («int» | 1))¦(«int» «bits» «int» «bits» «int»)¦(«int» «shift» «int»)¦(- «int»)¦(~«int»)¦\
         ((int) «long»)¦((int) «double»)¦((byte) «int» + 0)¦((short) «long» + 0)¦(«char» + «int»)¦(«char» - «char»)¦\
         («bool» ? «int» : «int»)¦Math.max(«int», «int»)¦Math.abs(«int»)¦Math.floorMod(«int», «int» | 1)¦\
         «string».length()¦«string».indexOf(«string»)¦«string».lastIndexOf(«string», «int»)¦\
         «string».indexOf(«string», «int»)¦«string».compareTo(«string»)¦«string».compareToIgnoreCase(«string»)¦\
         «string».hashCode()¦Integer.parseInt(\"\" + «int»)¦twice(«int»)¦fib(«small» + 3)¦l.size()¦m.size()",
    ),
    (
        "long",
        "n¦1L¦(-9L)¦4294967296L¦3037000500L¦Long.MAX_VALUE¦Long.MIN_VALUE",
        "(«long» «arithmetic» «long»)¦(«int» «arithmetic» «long»)¦(«long» / («int» | 1))¦(«long» % («long» | 1))¦\
         («long» «bits» «int»)¦(«long» «shift» «int»)¦((long) «double»)¦((long) «int»)¦Math.round(«double»)¦\
         Math.min(«long», «long»)¦Long.parseLong(\"\" + «long»)",
    ),
    (
        "double",
        "d¦0.0¦0.1¦2.5¦(-0.5)¦1e7¦1.0E-4¦123.456¦0.125",
        "(«double» «arithmetic» «double»)¦(«double» / «double»)¦(«int» «arithmetic» «double»)¦(«double» % «double»)¦\
         (- «double»)¦((double) «int»)¦Math.floor(«double»)¦Math.ceil(«double»)¦Math.sqrt(«double»)¦\
         Math.abs(«double»)¦Math.max(«double», «double»)¦Double.parseDouble(\"\" + «double»)",
    ),
    // Java before 19 writes some large doubles with a needless digit.
    ("shown", "(«double» % 1e9)", ""),
    (
        "char",
        "c¦'a'¦'Z'¦'7'¦' '¦'é'¦'\\t'",
        "((char) («int» & 63 | 64))¦(«string» + \"xyz\").charAt(«small» % 3)¦Character.toUpperCase(«char»)¦\
         Character.toLowerCase(«char»)",
    ),
    (
        "bool",
        "true¦false¦(i < j)",
        "(«int» «order» «int»)¦(«long» «order» «int»)¦(«double» «order» «double»)¦(«char» «order» «int»)¦(!«bool»)¦\
         («bool» && «bool» || «bool»)¦«string».equals(«string»)¦«string».isEmpty()¦\
         «string».equalsIgnoreCase(«string»)¦«string».contains(«string»)¦«string».startsWith(«string», «small»)¦\
         «string».endsWith(«string»)¦«string».matches(«regex»)¦Character.isLetter(«char»)¦Character.isDigit(«char»)¦\
         l.contains(«string»)¦m.containsKey(«string»)",
    ),
    (
        "string",
        r#"s¦""¦"a"¦"ab"¦"aab,b"¦" Éß "¦"1,22,,3,,"¦"x_1 y-2"¦"A.b\n"¦"k\tK"¦"a\r\nb\r\n""#,
        r#"(«string» + «any»)¦(«int» + «int» + «string» + «int» + «char»)¦«string».toUpperCase()¦«string».toLowerCase()¦«string».trim()¦«string».substring(«index»)¦(«string» + "pq").substring(«index», 2)¦«string».replace(«string», «string»)¦«string».replace(«char», «char»)¦«string».concat(«string»)¦«string».repeat(«small»)¦String.valueOf(«int»)¦Integer.toHexString(«int»)¦Long.toHexString(«long»)¦Integer.toBinaryString(«int»)¦b.toString()¦«replaced»¦«formatted»"#,
    ),
    ("any", "«int»¦«long»¦«shown»¦«char»¦«bool»¦«string»", ""),
    (
        "atom",
        r"a¦b¦,¦.¦\\d¦\\w¦\\s¦\\S¦\\W¦[ab]¦[^a,]¦[a-z&&[^b]]¦[\\d_-]¦\\.¦\\p{Alpha}¦\\p{Punct}¦\\p{L}¦\\Q.\\E¦(?:a|ab)¦(?i:k)¦\\h¦\\R¦\\x61¦\\0141¦[.$]¦[+--]¦[]$.]¦[~~a]¦\\v",
        "",
    ),
    ("piece", "«atom»¦«atom»¦«atom»*¦«atom»+¦«atom»?¦«atom»+?¦«atom»{1,2}¦«atom»*+", ""),
    ("anchor", r"¦¦¦¦¦^¦$¦\\b¦\\Z¦(?=a)¦(?<!a)", ""),
    (
        "regex",
        r#""«anchor»(«piece»)«anchor»"¦"(«piece»)«piece»«anchor»"¦"(«piece»)|«piece»"¦"(«atom»)\\1"¦"(?s)(.)«piece»""#,
        "",
    ),
    ("replacement", r#"""¦"-"¦"[$0]"¦"$1$1"¦"\\$"¦"$10"¦"$" + "{absent}""#, ""),
    (
        "replaced",
        "«string».replaceAll(«regex», «replacement»)¦«string».replaceFirst(«regex», «replacement»)¦\
         parts(«string».split(«regex»))¦parts(«string».split(«regex», «small» - 1))",
        "",
    ),
    ("width", "¦¦5¦-7¦12", ""),
    ("flags", "¦¦6¦-6¦08¦+¦,¦+,015¦ ", ""),
    (
        "formatted",
        r#"String.format("%«flags»d|%«width»s", new Object[] {«int», «any»})¦String.format("%«flags»d%%", new Object[] {«long»})¦String.format("%«flags».«small»f", new Object[] {«shown»})¦String.format("%«flags»f", new Object[] {«shown»})¦String.format("%«width»x %08X %o", new Object[] {«int», «long», «int»})¦String.format("%2$«width».«small»S%n%1$b %3$«width»c", new Object[] {«bool», «string», «char»})"#,
        "",
    ),
    (
        "statement",
        "out.print(«any»);¦out.print(«any»);¦i = «int»;¦j «arithmetic»= «int»;¦n «arithmetic»= «long»;¦j «bits»= «int»;¦\
         n «shift»= «int»;¦d = «shown»;¦c = «char»;¦s = «string»;¦s += «any»;¦i++;¦--j;¦j = i++ + ++i;¦\
         a[«small»] = «int»;¦a[«small»] += «int»;¦l.add(«string»);¦l.add(«index», «string»);¦l.remove(«string»);¦\
         out.print(l.get(«index»));¦l.set(«index», «string»);¦out.print(l.remove(«index»));¦Collections.sort(l);¦\
         Collections.reverse(l);¦out.print(l.indexOf(«string»));¦m.put(«string», «int»);¦m.put(«int», «string»);¦\
         out.print(\"\" + m.get(«string»));¦m.remove(«string»);¦t.put(«string», «long»);¦out.print(h.add(«any»));¦\
         b.append(«any»);¦b.append(«string».toCharArray());¦b.insert(«index», «string»);¦b.reverse();¦\
         b.deleteCharAt(«index»);¦b.delete(«index», «small» + 2);¦b.replace(«index», 2, «string»);¦\
         b.setCharAt(«index», «char»);¦Arrays.sort(a);¦out.print(«int» / «small»);¦\
         out.print(Integer.parseInt(«string»));",
        "if («bool») { «statement» } else { «statement» }¦if («bool») «statement»¦«statement» «statement»¦\
         for (int k = 0; k < 3; k++) { if («bool») continue; «statement» if («bool») break; }¦\
         { int w = 2; while (w-- > 0) { «statement» } }¦{ int w = 0; do { «statement» } while (++w < 2); }¦\
         for (int e : new int[] {«int», «int»}) { j += e; «statement» }¦\
         for (p : m.entrySet()) { out.print(p.getKey() + \">\" + p.getValue()); }¦\
         switch («int» & 3) { case 0: «statement» case 1: «statement» break; default: «statement» }¦\
         «guarded»¦«guarded»¦\
         try { if («bool») throw new IllegalStateException(«string»); } \
         catch (IllegalStateException x) { out.print(x.getMessage()); out.print(x); }",
    ),
    (
        "guarded",
        "try { «statement» } catch (IndexOutOfBoundsException x) { out.print(\"range\"); } \
         catch (IllegalArgumentException x) { out.print(\"argument\"); } \
         catch (ArithmeticException x) { out.print(\"zero\"); } finally { out.print(';'); }",
        "",
    ),
];

const START: &str = r#"int i = 5; int j = -2; long n = 77L; double d = 1.5; char c = 'q'; String s = "ba";
int[] a = {4, -1, 9, 0}; l = new ArrayList(); l.add("a"); l.add("zz"); m = new HashMap(); t = new TreeMap();
h = new LinkedHashSet(); b = new StringBuilder("seed");
int twice(int x) { return x * 2; } fib(x) { if (x < 2) return x; return fib(x - 1) + fib(x - 2); }
String parts(String[] all) { return all.length + Arrays.toString(all); }
"#;
const END: &str = r#"
out.print("|" + i + " " + j + " " + n + " " + d + c + s + Arrays.toString(a) + l + m + t + h + b);"#;

fn expand(dice: &Dice, form: &str, depth: usize) -> String {
    let Some((before, (name, after))) = form.split_once('«').and_then(|it| Some((it.0, it.1.split_once('»')?)))
    else {
        return form.to_owned();
    };
    let (_, leaves, branches) = RULES.iter().find(|rule| rule.0 == name).unwrap();
    let descends = depth > 0 && !branches.is_empty() && dice.within(0..3) > 0;
    let forms: Vec<_> = if descends { branches } else { leaves }.split('¦').collect();
    [before, &expand(dice, dice.pick(&forms), depth - usize::from(descends)), &expand(dice, after, depth)].concat()
}

fn assert_programs_agree(count: usize, depth: usize, form: &str) {
    let dice = Dice::new();
    let cases = (0..count).map(|_| {
        let program = expand(&dice, form, depth).replace("START", START).replace("END", END);
        Case { template: format!("<% {program} %>"), zone: "UTC", question: vec!["script".into(), program] }
    });
    assert_agree(&cases.collect::<Vec<_>>());
}

#[test]
fn expressions_agree() {
    assert_programs_agree(800, 3, &format!("START {}", "out.print(«any» + \" \"); ".repeat(4)));
}

#[test]
fn statements_agree() {
    assert_programs_agree(800, 3, "START «guarded» «guarded» «guarded» «statement» END");
}

#[test]
fn regular_expressions_agree() {
    let start = r#"s = "b a\n"; parts(all) { return all.length + Arrays.toString(all); }"#;
    assert_programs_agree(1500, 0, &format!("{start} out.print(«replaced»); out.print(«string».matches(«regex»));"));
}

#[test]
fn formats_agree() {
    assert_programs_agree(800, 1, "START out.print(«formatted»); out.print(«formatted»);");
}
