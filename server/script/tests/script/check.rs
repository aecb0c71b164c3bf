//! What is found before a job runs. That valid templates have no mistakes is part of every `assert_makes`.

use lenswork_script::{Tags, Template};

use crate::support::assert_errors;

fn assert_mistakes(cases: &[(&str, &str)]) {
    assert_errors(cases, |source| Template::new(source, Tags::All).check().mistakes.pop());
}

#[test]
fn finds_bad_syntax() {
    assert_mistakes(&[
        ("é ‸<% x = 1;", "has no `%>`"),
        ("‸#{1 + 2", "has no `}`"),
        ("<%= 1 + ‸%>", "expected a value"),
        ("<? if (true) ‸{ ?> a", "has no `}`"),
        ("<? ‸} ?>", "expected a value"),
        ("<$ x = ‸\"open; $>", "no closing"),
        ("<@ x = 1 ‸y = 2; @>", "expected `;`"),
        ("<% ‸break; %>", "outside a loop"),
        ("<% x = ‸'ab'; %>", "one character"),
        ("<% x = ‸09; %>", "not a number"),
        ("<% ‸/* open %>", "no `*/`"),
        ("<%= ‸#city %>", "write `${name}`"),
        ("<%= 1 %> ${city} #{2} <?= 3 ?> #city <@= (4 ‸@>", "expected `)`"),
    ]);
}

#[test]
fn finds_what_is_not_supported() {
    assert_mistakes(&[
        ("<% ‸class A {} %>", "`class` is not supported"),
        ("<% f = x ‸-> x; %>", "lambdas"),
        ("<% ‸outer: while (true) {} %>", "labels"),
        ("‸<%@ INCLUDE RULES %>", "directives"),
        ("<% f = new ‸java.io.File(\"x\"); %>", "`File` is not supported"),
        ("<? ‸Runtime.getRuntime(); ?>", "`Runtime` is not supported"),
        ("<@= \"a\".‸lenght() @>", "did you mean `length`"),
        ("<?= \"<%= 1 %>\".‸getClass() ?>", "`getClass` is not supported"),
        ("#{DateUtil.‸addYears(Job.planTime, 1)}", "no method `addYears`"),
        ("#{StringUtil.‸left('a')}", "takes 2 arguments"),
        ("#{‸OBSUtil.isExistOBSPath('x')}", "`OBSUtil` is not supported"),
        ("<%= Job.‸getNodeOutput(\"load\") %>", "before any step"),
    ]);
}

#[test]
fn notes_what_a_template_needs() {
    let source = r#"#{Job.getNodeOutput('load')} #{Job.getCalendarNextWorkday('bank', 1, 'd')} <? f() {} g(); ?>
        <@= Job.getNodeStatus("<% out.print(name); %>") @>"#;
    let (uses, at) = (Template::new(source, Tags::All).check(), |part| source.find(part).unwrap());
    assert_eq!(uses.steps, [("load".to_owned(), at("'load"))]);
    assert_eq!(uses.outputs, ["load"]);
    assert_eq!(uses.calendars, [("bank".to_owned(), at("'bank"))]);
    assert_eq!(uses.called_functions, [("g".to_owned(), at("g();"))]);
    assert_eq!(uses.defined_functions, ["f"]);
}
