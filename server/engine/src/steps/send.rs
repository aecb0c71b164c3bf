//! What leaves a job by mail or FTP: the `mail` step, and an output's `email` and `ftp`.
//!
//! A step only says where its rows are to go. The host stores that with the rows, and sees to it that they arrive.

use std::{collections::BTreeMap, sync::Arc};

use arrow::datatypes::SchemaRef;
use lenswork_connect::{
    ArgumentType,
    delivery::{Letter, parse_recipients},
};
use lenswork_script::{Kind, Tags, Text};
use lenswork_tables::text::columns_as_text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Body, Builder, Built, Effect, Fields, Operator, RowStep};
use crate::{
    dsa::{self, Names},
    plan::TextId,
    problem::Mistakes,
    run::{Concatenation, Desk, Dispatch, Result, Spool, StepContext, Target, Work, cell},
    yaml::Document,
};

/// The `mail` step. Its texts take substitutions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MailStep")]
pub struct MailConfig {
    /// An address, or a list of them.
    to: Names,
    /// By default, the names of the DSA and the step.
    #[serde(default)]
    subject: String,
    /// Plain text.
    #[serde(default)]
    body: String,
    /// The attachment's name, whose extension decides the format. By default, the step's.
    file: Option<String>,
    /// Sends no mail unless there are rows.
    #[serde(default)]
    only_with_rows: bool,
}

/// Addresses with substitutions.
#[derive(Clone, Copy)]
pub struct Recipients(TextId);

impl Recipients {
    /// `path` leads from the step, and `mistakes` are those of the key before its last.
    pub fn new(written: &[String], path: &[&str], builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Self {
        let (written, environment) = (written.join(", "), builder.environment.clone());
        let (id, uses) = builder.text(&written, Tags::All, path);
        let is_plain = uses.outline.as_ref() == Some(&written);
        let checked =
            environment.mailer().and_then(|it| if is_plain { it.recipients(&written, true) } else { Ok(Vec::new()) });
        mistakes.check(&path[path.len() - 1..], checked);
        let params = builder.params.keys().filter(|name| written.split(", ").any(|it| it == format!("${{{name}}}")));
        builder.needs.recipient_params.extend(params.cloned());
        builder.needs.sends = true;
        Self(id)
    }

    /// None, if the text comes out empty.
    pub fn make(self, desk: &mut Desk<'_>) -> Result<Vec<String>> {
        let made = desk.render(self.0)?;
        if made.as_str().chars().all(|c| c.is_whitespace() || c == ',') {
            return Ok(Vec::new());
        }
        let (context, addresses) = (desk.context(), parse_recipients(made.as_str())?);
        let defaults = context.default_recipients();
        let is_authors = !made.has_foreign_data() || addresses.iter().all(|address| defaults.contains(address));
        Ok(context.environment().mailer()?.recipients(made.as_str(), is_authors)?)
    }
}

fn make_name(name: Option<TextId>, desk: &mut Desk<'_>) -> Result<Option<String>> {
    let Some(made) = name.map(|name| desk.render(name)).transpose()? else { return Ok(None) };
    Ok(Some(check_name(made.to_path()?)?.to_owned()))
}

fn check_name(name: &str) -> Result<&str, String> {
    let is_wrong = name.trim_start().starts_with('.')
        || name.trim().is_empty()
        || name.len() > 240
        || name.contains(|c: char| "/\\".contains(c) || c.is_control());
    let wrong =
        || format!("{} is not a file's name, without a folder or a dot in front", lenswork_tables::names::quote(name));
    if is_wrong { Err(wrong()) } else { Ok(name) }
}

fn take_name(
    name: Option<&String>,
    path: &[&str],
    builder: &mut Builder<'_>,
    mistakes: &mut Mistakes,
) -> Option<TextId> {
    let (id, uses) = builder.text(name?, Tags::All, path);
    uses.outline.iter().filter(|it| !it.is_empty()).for_each(|name| _ = mistakes.check(&["file"], check_name(name)));
    Some(id)
}

struct Mail {
    to: Recipients,
    subject: TextId,
    body: TextId,
    file: Option<TextId>,
    only_with_rows: bool,
}

pub fn build_mail(config: &MailConfig, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Built {
    Built::slow(Body::Effect(Box::new(Mail {
        to: Recipients::new(&config.to, &["mail", "to"], builder, mistakes),
        subject: builder.text(&config.subject, Tags::All, &["mail", "subject"]).0,
        body: builder.text(&config.body, Tags::All, &["mail", "body"]).0,
        file: take_name(config.file.as_ref(), &["mail", "file"], builder, mistakes),
        only_with_rows: config.only_with_rows,
    })))
}

impl Mail {
    fn letter(&self, desk: &mut Desk<'_>) -> Result<Letter> {
        let (to, subject) = (self.to.make(desk)?, desk.render(self.subject)?.to_header());
        Ok(Letter { to, subject, body: desk.render(self.body)?.as_str().to_owned() })
    }
}

/// Without rows, each field is empty.
fn first_row(input: &Concatenation) -> Result<BTreeMap<String, Text>> {
    let first = input.clone().into_rows().next().transpose()?.filter(|rows| rows.len() > 0);
    let cells = first.map(|rows| columns_as_text(rows.batch.slice(0, 1).columns())).transpose()?.unwrap_or_default();
    let fields = input.schema.fields().iter().enumerate().map(|(at, field)| {
        let (value, kind) =
            cells.get(at).map_or(("", Kind::Text), |it| cell(it, ArgumentType::of(field.data_type()), 0));
        (field.name().clone(), Text::data(value, if kind == Kind::Null { Kind::Text } else { kind }))
    });
    Ok(fields.collect())
}

impl Effect for Mail {
    fn check(&self, input: Option<&SchemaRef>, _: &mut Mistakes) -> Option<SchemaRef> {
        input.cloned()
    }

    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()> {
        work.desk.world.setting.fields = work.input.as_ref().map(first_row).transpose()?.unwrap_or_default();
        let (context, letter) = (work.desk.context(), self.letter(&mut work.desk)?);
        let (file, rows) = (make_name(self.file, &mut work.desk)?, work.input.as_ref().map_or(0, |input| input.len()));
        if letter.to.is_empty() {
            context.log("there is no recipient, and so no mail".to_owned());
        } else if self.only_with_rows && rows == 0 {
            context.log("there are no rows, and so no mail".to_owned());
        } else {
            work.input.iter().filter(|_| rows > 0).try_for_each(|input| context.hand_over(input.clone()))?;
            context.post(Dispatch { target: Target::Mail(letter), file, has_rows: rows > 0 });
        }
        work.output =
            work.input.take().filter(|_| work.is_read[0]).map(|it| it.into_spool(context.scratch())).transpose()?;
        work.rows = [rows, rows, 0];
        Ok(())
    }

    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()> {
        let Letter { to, subject, .. } = self.letter(desk)?;
        desk.context().log(format!("-- step `{}` mails {}: {subject}", desk.step_name(), to.join(", ")));
        Ok(())
    }

    fn odi_type(&self) -> &'static str {
        "OE"
    }
}

/// An output with `email` or `ftp`.
struct Delivered {
    output: Box<dyn RowStep>,
    email: Option<Recipients>,
    ftp: Option<String>,
    file: Option<TextId>,
}

/// Adds the keys of delivery to what a step's kind has built. `mistakes` are the step's own.
pub fn add_delivery(step: &dsa::Step, built: Built, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Built {
    let email = step.email.as_ref().filter(|addresses| addresses.iter().any(|it| !it.is_empty()));
    let ftp = step.ftp.clone().filter(|name| !name.is_empty());
    let keys = [("email", step.email.is_some()), ("ftp", step.ftp.is_some()), ("file", step.file.is_some())];
    for (key, _) in keys.into_iter().filter(|(_, is_given)| *is_given) {
        if step.output.is_none() {
            mistakes.add(&[key], format!("`{key}` is for an `output` step"));
        } else if step.email.is_none() && step.ftp.is_none() {
            mistakes.add(&[key], "this names the file that `email` or `ftp` sends; a `write` step writes one");
        }
    }
    match built.body {
        Body::Rows(output) if email.is_some() || ftp.is_some() => {
            ftp.iter().for_each(|name| _ = mistakes.check(&["ftp"], builder.environment.site(name)));
            builder.needs.sends = true;
            let email = email.map(|written| Recipients::new(written, &["email"], builder, mistakes));
            let file = take_name(step.file.as_ref(), &["file"], builder, mistakes);
            Built { body: Body::Rows(Box::new(Delivered { output, email, ftp, file })), ..built }
        }
        body => Built { body, ..built },
    }
}

/// One would replace the other, unless a condition keeps them apart.
pub fn refuse_same_files(dsa: &dsa::Dsa, document: &mut Document) {
    let mut senders = std::collections::HashMap::new();
    for (name, step) in dsa.steps.iter().filter(|(_, step)| step.when.is_none()) {
        let place = step.ftp.as_ref().filter(|site| !site.is_empty()).zip(step.file.as_ref());
        if let Some(other) = place.and_then(|place| senders.insert(place, name)) {
            document.report(&["steps", name, "file"], format!("`{other}` sends a file of this name to the same place"));
        }
    }
}

impl RowStep for Delivered {
    fn check(
        &self,
        input: &SchemaRef,
        tables: &[Option<SchemaRef>],
        wanted: &Fields,
        mistakes: &mut Mistakes,
    ) -> Option<SchemaRef> {
        self.output.check(input, tables, wanted, mistakes)
    }

    fn start(&self, input: &SchemaRef, tables: &[Arc<Spool>], context: &StepContext<'_>) -> Result<Arc<dyn Operator>> {
        let (to, file) = context
            .at_desk(|desk| Ok((self.email.map(|it| it.make(desk)).transpose()?, make_name(self.file, desk)?)))?;
        let mail = to.filter(|to| !to.is_empty()).map(|to| Target::Mail(Letter { to, ..Letter::default() }));
        for target in mail.into_iter().chain(self.ftp.clone().map(Target::Ftp)) {
            context.post(Dispatch { target, file: file.clone(), has_rows: true });
        }
        self.output.start(input, tables, context)
    }
}
