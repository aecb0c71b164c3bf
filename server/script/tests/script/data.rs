//! Data stays data.

use std::path::{Component, Path};

use lenswork_script::{Kind, Piece, Text};

use crate::support::{Dice, assert_fails, assert_makes, render, render_in, world};

fn hostile_texts() -> impl Iterator<Item = String> {
    const PIECES: [&str; 26] = [
        "<%=1%>", "<?=1?>", "<$=1$>", "<@=1@>", "#{1}", "${city}", "#city", "$[yyyy]", "%>", "@>", "}", "\"", "'",
        "\\", "\\u0022", "\n", "\r", "\0", "\u{2028}", "/", ".", "..", "*/", "a", "😀", " ",
    ];
    let dice = Dice::new();
    (0..1000).map(move |_| dice.text(&PIECES, 4))
}

fn with(data: &str, source: &str) -> Text {
    let mut world = world();
    world.params.insert("x".into(), Text::data(data, Kind::Text));
    render_in(&mut world, source).unwrap_or_else(|error| panic!("{source} with {data:?}: {error}"))
}

#[test]
fn data_arrives_whole_and_as_data_by_every_way() {
    let ways = [
        "${x}",
        "#x",
        "#{x}",
        "#{'${x}'}",
        "<%=x%>",
        r#"<@="<$="<?="<%=x%>"?>"$>"@>"#,
        "<@=<?=<%=x%>?>@>",
        r##"<@="#x" /* #x */ @>"##,
        r#"<%="<?=\"" + x + "\"?>"%>"#,
        "<% for (c : x.toCharArray()) out.print(c); %>",
        "<% for (k = 0; k < x.length(); k++) out.print(x.charAt(k)); %>",
        r#"<%= ("-" + x).substring(1) %>"#,
        r#"<%= "_".replace("_", x) %>"#,
        r#"<%= String.format("%s", x) %>"#,
        r#"<%= String.join("", List.of(x)) %>"#,
        r#"<%= new StringBuilder(x).reverse().reverse() %>"#,
        r#"<%= new StringBuilder("ab").insert(1, x).deleteCharAt(0).substring(0, x.length()) %>"#,
        "<% try { throw new Exception(x); } catch (e) { out.print(e.getMessage()); } %>",
        "#{JSONUtil.parse(JSONUtil.toString([x]))[0]}",
        "#{StringUtil.removeEnd(StringUtil.join([x, '!']), '!')}",
    ];
    for data in hostile_texts() {
        for way in ways {
            let made = with(&data, way);
            assert_eq!(made.as_str(), data, "{way}");
            assert!(made.pieces().all(|piece| matches!(piece, Piece::Data(_, Kind::Text))), "{way} gives {made:?}");
        }
    }
}

#[test]
fn numbers_keep_their_spelling() {
    assert_makes(&[
        ("${agent} #{${agent}} <@=#agent@> <?=<%=agent%>?> #{${agent} + 1}", "007 007 007 007 8"),
        ("${padded} #{padded} <@=#padded@> #{padded == 7}", "007 007 007 true"),
        (r##"#{price} <@=#price@> <@="#price"@> <@="" + #price@> #{${price} == 1.5}"##, "1.50 1.50 1.50 1.50 true"),
    ]);
}

#[test]
fn joining_keeps_the_pieces() {
    let made = render(r#"<%= "a='" + city + "' and b=" + 3 + "-" + debt %>"#).unwrap();
    let (city, debt) = (Piece::Data("Oslo", Kind::Text), Piece::Data("-4", Kind::Number));
    assert_eq!(made.pieces().collect::<Vec<_>>(), [Piece::Code("a='"), city, Piece::Code("' and b=3-"), debt]);
    assert_eq!(serde_json::from_str::<Text>(&serde_json::to_string(&made).unwrap()).unwrap(), made);
}

#[test]
fn a_negative_number_never_starts_a_comment() {
    let ways = [
        r#""1-" + debt"#,
        r#"String.format("1-%d", debt)"#,
        r#"String.format("1-%s", "" + debt)"#,
        r#"String.join("-", "1", "" + debt)"#,
        r#"StringUtil.join(List.of(1, debt), "-")"#,
        r#"StringUtil.join("1-", debt)"#,
        r#""1-_".replace("_", "" + debt)"#,
        r#""1-_".replaceAll("_", debt)"#,
        r#""1-" + StringUtil.trim(debt)"#,
        r#"StringUtil.appendIfMissing("1-", debt)"#,
    ];
    for way in ways {
        let made = render(&format!("<%= {way} %>")).unwrap();
        assert_eq!(made.as_str(), "1--4", "{way}");
        assert!(!made.pieces().any(|piece| matches!(piece, Piece::Code(code) if code.contains("--"))), "{way}");
    }
}

#[test]
fn data_is_no_part_of_a_script() {
    assert_fails(&[("<%= ‸odiRef.getOption(city) %>", "cannot come from data")]);
    assert!(render("<? x = 1 ${city} 2; ?>").unwrap_err().to_string().contains("never a part of the script"));
}

#[test]
fn data_stays_within_a_segment_of_a_path() {
    let mut accepted = 0;
    for data in hostile_texts() {
        for source in ["out/${x}/f", "out/.${x}/f", "${x}/d/f", "out/d/${x}${x}"] {
            let made = with(&data, source);
            let Ok(path) = made.to_path() else { continue };
            accepted += 1;
            let names = Path::new(path).components().map(|part| matches!(part, Component::Normal(_)));
            assert_eq!(names.collect::<Vec<_>>(), [true; 3], "{path:?}");
            assert!(!path.contains(['\\', '\0', '\n']), "{path:?}");
        }
    }
    assert!(accepted > 500);
}

#[test]
fn a_header_is_one_line() {
    for data in hostile_texts() {
        assert_eq!(
            with(&data, "Re: ${x}").to_header(),
            format!("Re: {data}").replace(['\n', '\r', '\0', '\u{2028}'], " ")
        );
    }
}

#[test]
fn python_takes_no_text() {
    for data in hostile_texts() {
        assert!(with(&data, "print('${x}')").to_python().is_err(), "{data:?}");
        assert!(Text::data(&data, Kind::Number).to_python().is_err(), "{data:?}");
    }
    let made = render("f(${count}, ${price}, ${flag}, ${nothing})").unwrap();
    assert_eq!(made.to_python().unwrap(), "f(12, 1.50, True, None)");
}
