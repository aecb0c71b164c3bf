//! `lenswork token`. It edits lines of `lenswork.yaml`, so that the file's comments and layout stay.

use std::{fs, io::Write, path::Path, sync::Arc};

use anyhow::{Context, bail, ensure};
use chrono::{DateTime, SubsecRound, Utc};
use clap::{Args, Subcommand, builder::TypedValueParser};
use indexmap::IndexMap;
use lenswork_engine::{
    Project, SourceFile,
    project::{Environment, Expiry, Role, SETTINGS_FILE, Settings, Token},
    yaml::Document,
};
use lenswork_service::token;
use lenswork_tables::names;

use crate::{arguments, check, destination, job::display};

#[derive(Args)]
pub struct TokenCommand {
    /// The project's folder, or any path inside it
    #[arg(long, global = true, default_value = ".", value_name = "DIR")]
    project: std::path::PathBuf,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Make a token, and print it this once
    Create {
        /// Who it is for. Jobs belong to this name
        name: String,
        #[arg(long, default_value = "caller", value_parser = role())]
        role: Role,
        /// Limit it to this DSA, or with `FOLDER/*` to those in a folder. May be repeated
        #[arg(long = "dsa", value_name = "NAME")]
        dsas: Vec<String>,
        /// When it stops working: after a length of time such as 90d, after a date, or at a time in UTC
        #[arg(long, value_name = "WHEN", value_parser = arguments::time_to_come)]
        expires: Option<DateTime<Utc>>,
    },
    /// List the tokens' names, roles, DSAs and ends
    List,
    /// Make a token worthless
    Revoke { name: String },
}

fn role() -> impl TypedValueParser<Value = Role> {
    clap::builder::PossibleValuesParser::new(Role::ALL.map(Role::name))
        .try_map(|name| Role::ALL.into_iter().find(|role| role.name() == name).ok_or("no such role"))
}

impl TokenCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = check::root_above(&self.project)?;
        // Of two commands at once, neither may undo the other.
        let folder = fs::File::open(&root)?;
        folder.lock()?;
        let (environment, problems) = Environment::load(&root);
        if !problems.is_empty() {
            return Err(check::report(&problems));
        }
        let mut tokens = environment.settings.tokens.clone();
        match self.action {
            Action::List => {
                let rows = tokens.into_iter().map(|(name, token)| {
                    let end = token
                        .expires
                        .map(|end| format!("{end}{}", if end.0 <= Utc::now() { " (expired)" } else { "" }));
                    [name, token.role.name().into(), token.dsas.join(", "), end.unwrap_or_default()]
                });
                let head = ["NAME", "ROLE", "DSAS", "EXPIRES"].map(String::from);
                println!("{}", display::table([head].into_iter().chain(rows)));
            }
            Action::Create { name, role, dsas, expires } => {
                let is_plain = name.starts_with(char::is_alphanumeric)
                    && name.chars().all(|letter| letter.is_alphanumeric() || "._@-".contains(letter));
                ensure!(is_plain, "a token's name starts with a letter or digit, and may also have . _ @ -");
                ensure!(
                    !tokens.contains_key(&name),
                    "there is a token `{name}` already; to replace it, revoke it first"
                );
                note_unknown(&root, &dsas);
                let (secret, limit) = (token::generate()?, serde_json::to_string(&dsas)?);
                let (sha256, limit) =
                    (token::sha256(&secret), if dsas.is_empty() { String::new() } else { format!(" dsas: {limit},") });
                let expires = expires.map(|time| Expiry(time.trunc_subsecs(0)));
                let end = expires.map_or(String::new(), |time| format!(" expires: \"{time}\","));
                let entry = format!("{name}: {{role: {},{limit}{end} sha256: \"{sha256}\"}}", role.name());
                tokens.insert(
                    name,
                    Token { role, dsas: if dsas.is_empty() { Token::every_dsa() } else { dsas }, sha256, expires },
                );
                rewrite(&root, &tokens, |lines| add(lines, &entry))?;
                println!("{secret}");
            }
            Action::Revoke { name } => {
                if tokens.shift_remove(&name).is_none() {
                    bail!("there is no token `{name}`; {}", names::hint(&name, tokens.keys()));
                }
                rewrite(&root, &tokens, |lines| remove(lines, &name))?;
            }
        }
        Ok(())
    }
}

fn note_unknown(root: &Path, dsas: &[String]) {
    let project = Project::load(root, None);
    for dsa in dsas.iter().filter(|dsa| !dsa.ends_with('*') && !project.dsas.contains_key(*dsa)) {
        eprintln!("note: there is no DSA `{dsa}` yet; {}", names::hint(dsa, project.dsas.keys()));
    }
}

/// Saves the edited file, if it then holds exactly the `expected` tokens.
fn rewrite(root: &Path, expected: &IndexMap<String, Token>, edit: impl FnOnce(&mut Vec<String>)) -> anyhow::Result<()> {
    let path = root.join(SETTINGS_FILE);
    let before = if path.exists() { fs::read_to_string(&path)? } else { String::new() };
    let mut lines = before.trim_start_matches('\u{feff}').lines().map(String::from).collect();
    edit(&mut lines);
    let line_end = if before.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = Arc::new(SourceFile { path: SETTINGS_FILE.to_owned(), text: lines.join(line_end) + line_end });
    let (document, settings) = Document::read::<Settings>(&edited);
    ensure!(
        document.finish(settings).is_ok_and(|settings| settings.tokens == *expected),
        "{SETTINGS_FILE} cannot be edited as it is laid out; give `tokens:` and each token a line of their own"
    );
    let save = || {
        let (mut file, rename) = destination::create(&path)?;
        file.write_all(edited.text.as_bytes())?;
        destination::finish_durably(&file, rename)
    };
    save().with_context(|| format!("cannot write {}", path.display()))
}

fn indent(line: &str) -> Option<usize> {
    line.find(|letter| letter != ' ').filter(|at| !line[*at..].starts_with('#'))
}

/// Where the entry that begins at `start` ends, without the comments and blank lines after it.
fn end_of_entry(lines: &[String], start: usize) -> usize {
    let content = (start + 1..lines.len()).filter_map(|at| Some((at, indent(&lines[at])?)));
    content.take_while(|(_, depth)| Some(*depth) > indent(&lines[start])).last().map_or(start, |(at, _)| at) + 1
}

fn heading(lines: &[String]) -> Option<usize> {
    lines.iter().position(|line| line.starts_with("tokens:"))
}

fn add(lines: &mut Vec<String>, entry: &str) {
    let start = heading(lines).unwrap_or_else(|| {
        lines.push("tokens:".to_owned());
        lines.len() - 1
    });
    lines[start] = lines[start].replacen(" {}", "", 1);
    let end = end_of_entry(lines, start);
    let depth = lines[start + 1..end].iter().find_map(|line| indent(line)).unwrap_or(2);
    lines.insert(end, format!("{:depth$}{entry}", ""));
}

fn remove(lines: &mut Vec<String>, name: &str) {
    let Some(start) = heading(lines) else { return };
    let is_named = |line: &str| line.split_once(':').is_some_and(|(key, _)| key.trim_matches([' ', '"', '\'']) == name);
    if let Some(entry) = (start + 1..end_of_entry(lines, start)).find(|at| is_named(&lines[*at])) {
        lines.drain(entry..end_of_entry(lines, entry));
    }
}
