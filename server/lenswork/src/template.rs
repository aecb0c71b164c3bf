//! `lenswork template`.

use std::{
    io::{Write, stdout},
    path::Path,
};

use clap::Subcommand;
use lenswork_engine::{
    dsa::CodeTemplate,
    project::{Templates, read_folder},
    yaml::Document,
};

use crate::{check::root_above, job::display};

#[derive(Subcommand)]
pub enum TemplateCommand {
    /// List the built-in templates, and those of the project that the current folder is in
    List,
    /// Print a template, to read it or to copy it into templates/
    Show { name: String },
}

impl TemplateCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        let mut own =
            root_above(Path::new(".")).map(|root| read_folder(&root, "templates", &mut Vec::new())).unwrap_or_default();
        // The shell has just made the file that this is to be copied into.
        own.retain(|_, file| !file.text.is_empty());
        let templates = Templates::new(own);
        Ok(match self {
            Self::Show { name } => write!(stdout(), "{}", templates.get(&name).map_err(anyhow::Error::msg)?.text),
            Self::List => {
                let describe =
                    |file| Document::read::<CodeTemplate>(file).1.map(|it| it.description).unwrap_or_default();
                writeln!(
                    stdout(),
                    "{}",
                    display::table(templates.0.iter().map(|(name, file)| [name.clone(), describe(file)]))
                )
            }
        }?)
    }
}
