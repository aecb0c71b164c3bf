//! The four levels of tags, and references.

use lenswork_script::{Command, Kind, Phase, Scripts, Tags, Template, Text};

use crate::support::{assert_fails, assert_makes, world};

#[test]
fn every_level_has_a_short_and_a_full_form() {
    for sign in ["%", "?", "$", "@"] {
        let cases = [
            ("a<~=6*7~>b", "a42b"),
            ("a<~= 1; ~>b", "a1b"),
            ("a<~ out.print(\"x\"); out.println(2); ~>b", "ax2\nb"),
            ("a<~ int quiet = 1; ~>b", "ab"),
            ("<~ for (int k = 0; k < 3; k++) { ~>c<~=k~>,<~ } ~>", "c0,c1,c2,"),
            ("<~ if (1 > 2) { ~>yes<~ } else { ~>no<~ } ~>", "no"),
            ("<~ if (1 > 2) { ~>yes<~ } ~>\n<~ else { ~>no<~ }; ~>", "no"),
            ("<~ k = 1 ~><~k++~><~=k~>", "2"),
            ("<~ // to the end of the tag ~>a<~ /* both\nlines */ ~>", "a"),
            ("<~=\"~>\"~>", "~>"),
            ("a <~~ b", "a <~ b"),
        ];
        cases.iter().for_each(|(source, made)| assert_makes(&[(&source.replace('~', sign), &made.replace('~', sign))]));
    }
}

#[test]
fn levels_nest() {
    assert_makes(&[
        (r#"<? t = "[<%=1+1%>]"; ?><?=t?>"#, "[2]"),
        ("<@= <$= <?= <%= 1 %> + 1 ?> + 1 $> + 1 @>", "4"),
        (r#"<? v<%=3%> = 8; ?><?=v3?>"#, "8"),
        (r#"<?= Job.get<%="Param"%>("city") ?>"#, "Oslo"),
        (r#"<? x = <% out.print(5); %>; ?><?=x?>"#, "5"),
        (r#"<% for (k = 1; k < 4; k++) out.print("<?=" + k + "*2?>"); %>"#, "246"),
        (r#"<? if (true) { ?>a<%="<? } ?>"%>"#, "a"),
        (r#"<% if (flag) { %><? if (true) { ?><% } else { %><? if (false) { ?><% } %>a<? } ?>"#, "a"),
        (r#"<%="<?=\u0022in\u0022?>"%>"#, "in"),
        (r#"<%="<?=\u0022a\\u0022b\u0022?>"%>"#, "a\"b"),
        (r#"<%="<@=" + (char)34 + (char)92 + "t" + (char)34 + "@>"%>"#, "\t"),
        (r#"<%="a.b".replaceAll("\Q.\E", "!")%>"#, "a!b"),
        (r##"<?="#{2+3}"?> <?="$" + "{city}"?> <@="#" + "city"@>"##, "5 Oslo Oslo"),
        (r#"<%="<" + "%=1%" + ">"%>"#, "<%=1%>"),
    ]);
}

#[test]
fn variables_and_functions_stay_in_their_level() {
    assert_makes(&[("<% v = 1; %><? v = 2; ?><$ v = 3; $><@ v = 4; @><@=v@><$=v$><?=v?><%=v%>", "4321")]);
    assert_fails(&[
        ("<% v = 1; %><?= ‸v + 10 ?>", "it belongs to `<% %>`"),
        ("<? f() { return 1; } ?><@= ‸f() + 10 @>", "no function `f`"),
        (r#"<?= odiRef.‸setTaskName("x") ?>"#, "only in `<$ $>`"),
        (r#"<% odiRef.getJDBCConnection(‸"SRC"); %>"#, "before any connection"),
    ]);
}

#[test]
fn signs_of_sql_and_xml_are_no_tags() {
    let plain = ["a like '<%'", "<?xml version=\"1.0\"?>", "n<$1", "tags <@ known", "#unknown ${unknown} $[1] a::b"];
    assert_makes(&plain.map(|text| (text, text)));
}

#[test]
fn references_are_filled_in() {
    assert_makes(&[
        (
            "${city} ${ city } #city #PROJECT.city #GLOBAL.city #shop.city #city.x",
            "Oslo Oslo Oslo Oslo Oslo Oslo Oslo.x",
        ),
        ("#cityscape", "#cityscape"),
        (r##"<$="#city".length()$> <@=#count + 1@> <%=${count} * 2%>"##, "4 13 24"),
        (r#"<%=odiRef.getOption("flag")%> <%=snpRef.getUserExit("city")%>"#, "1 Oslo"),
        (r#"<%=odiRef.getSession("SESS_NO")%> <%=odiRef.getSession("SESS_NAME")%>"#, "41 nightly"),
        (r#"<%=odiRef.getSysDate("yyyy-MM-DD HH.SSS").matches("\\d{4}-\\d\\d-\\d{2,3} \\d\\d\\.\\d{3}")%>"#, "true"),
    ]);
}

#[test]
fn each_phase_makes_only_its_own() {
    let template = Template::new("<%=1%> <?=2?> #{3} <$=#count$> #count <@=6@>", Tags::All);
    let (mut text, mut scripts) = (Text::code(template.source()), Scripts::default());
    let made = Phase::ALL.map(|phase| {
        text = template.make(phase, text.clone(), &mut scripts, &mut world()).unwrap();
        text.as_str().to_owned()
    });
    assert_eq!(made[0], "1 <?=2?> #{3} <$=#count$> #count <@=6@>");
    assert_eq!(made[1..], ["1 2 3 <$=#count$> #count <@=6@>", "1 2 3 12 #count <@=6@>", "1 2 3 12 12 6"]);
}

#[test]
fn some_texts_make_fewer_tags() {
    for (tags, made, plain) in [(Tags::OnlyCommand, "<%=1%> 2 3", vec![0]), (Tags::None, "<%=1%> <@=2@> 3", vec![0, 7])]
    {
        let template = Template::new("<%=1%> <@=2@> #{3}", tags);
        assert_eq!(template.render(&mut Scripts::default(), &mut world()).unwrap().as_str(), made);
        assert_eq!(template.check().plain_tags, plain);
    }
}

#[test]
fn the_last_tag_runs_once_for_bound_fields_and_per_row_for_pasted_ones() {
    let made = |target: &str| {
        let (mut scripts, mut world, fields) = (Scripts::default(), world(), ["sku".to_owned()]);
        Template::new("<@ long seen = 10L; @>", Tags::All).render(&mut scripts, &mut world).unwrap();
        let template = Template::new(target, Tags::All);
        let texts = match template.command(Text::code(target), &fields, &[], &mut scripts, &mut world).unwrap() {
            Command::Once(text) => vec![text],
            Command::EachRow(mut each) => {
                ["p", "q"].map(|sku| each.make(|_| (sku, Kind::Text), &mut scripts, &mut world).unwrap()).into()
            }
        };
        texts.iter().map(Text::as_str).collect::<Vec<_>>().join("; ")
    };
    assert_eq!(made("<@=++seen@> :sku"), "11 :sku");
    assert_eq!(made("<@=++seen@> #sku"), "11 p; 12 q");
}
