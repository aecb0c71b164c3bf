//! Files under the project's `files` folder, which no name and no link leads out of.

pub mod read;
pub mod write;

use std::path::{Component, Path, PathBuf};

use lenswork_script::Tags;

use super::Builder;
use crate::{
    plan::TextId,
    problem::Mistakes,
    run::{Desk, Result},
};

const OUTSIDE: &str = "a file is named by its path under the project's `files` folder";

pub fn is_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// A file's name with substitutions.
#[derive(Clone, Copy)]
pub struct FileName(TextId);

impl FileName {
    /// `kind` is the step's.
    pub fn new(written: &str, kind: &str, builder: &mut Builder<'_>, mistakes: &mut Mistakes) -> Self {
        let (id, uses) = builder.text(written, Tags::All, &[kind, "file"]);
        if uses.outline.as_deref().is_some_and(|path| !is_inside(path)) {
            mistakes.add(&["file"], OUTSIDE);
        }
        Self(id)
    }

    /// The name as it was made, and the file's path.
    pub fn make(self, desk: &mut Desk<'_>) -> Result<(String, PathBuf)> {
        let name = Some(desk.render(self.0)?.to_path()?.to_owned()).filter(|name| is_inside(name)).ok_or(OUTSIDE)?;
        let context = desk.context();
        let folder = context.environment().root.join(&context.environment().settings.files);
        let path = folder.join(&name);
        let existing = path.ancestors().find_map(|part| part.canonicalize().ok());
        if existing.zip(folder.canonicalize().ok()).is_some_and(|(existing, folder)| !existing.starts_with(folder)) {
            return Err(format!("`{name}` is a link that leads out of the project's `files` folder").into());
        }
        Ok((name, path))
    }
}
