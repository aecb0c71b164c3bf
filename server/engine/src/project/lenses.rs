//! A project's lenses and the built-in ones, each compiled when it is first used.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use lenswork_lens::{BUILT_IN, Definition, Lens};
use lenswork_tables::names;

use crate::{Problem, Project, SourceFile, yaml::Document};

/// In front of a built-in lens's name, it tells that lens from a project's own of the same name.
const BUILT_IN_FOLDER: &str = "built-in/";
/// The file in the folder of a learned lens. The lens has the name of the folder.
pub const MODEL_FILE: &str = "model.yaml";
const MOST_NESTED_IMPORTS: usize = 32;

pub struct Lenses {
    files: BTreeMap<String, Arc<SourceFile>>,
    /// Where to look for a lens that is not among `files`.
    folder: Option<PathBuf>,
    compiled: BTreeMap<String, Result<Arc<Compiled>, Vec<Problem>>>,
    /// The lenses whose imports are being compiled.
    importing: Vec<String>,
}

pub struct Compiled {
    /// Under which `sources` holds it.
    pub name: String,
    pub lens: Arc<Lens>,
    /// Its file and all that it imports, by name. A job keeps them, built-in or not.
    pub sources: BTreeMap<String, Arc<SourceFile>>,
    pub definition: Definition,
}

fn lens_name(name: &str) -> String {
    name.strip_suffix("/model").unwrap_or(name).to_owned()
}

impl Lenses {
    pub(crate) fn new(files: BTreeMap<String, Arc<SourceFile>>) -> Self {
        let files = files.iter().map(|(name, file)| {
            let folder = Some(lens_name(name)).filter(|folder| !files.contains_key(folder));
            (folder.unwrap_or_else(|| name.clone()), file.clone())
        });
        Self { files: files.collect(), folder: None, compiled: BTreeMap::new(), importing: Vec::new() }
    }

    /// For the command line: a lens file or folder, or else the name of a lens that is built in or in the project around here.
    pub fn open(argument: &str) -> Result<Result<Arc<Compiled>, Vec<Problem>>, String> {
        let (model, mut lenses) = (Path::new(argument).join(MODEL_FILE), Self::new(BTreeMap::new()));
        let path = if model.is_file() { &model } else { Path::new(argument) };
        let project_lenses = |start: &Path| Some(Project::root_above(start)?.join("lenses"));
        let name = if path.is_file() || path.extension().is_some() {
            let unreadable = |error| format!("cannot read {}: {error}", path.display());
            let (file, whole) =
                (super::read_file(Path::new(""), path).map_err(unreadable)?, path.canonicalize().map_err(unreadable)?);
            let folder = project_lenses(&whole).filter(|folder| whole.starts_with(folder));
            let folder = folder.unwrap_or_else(|| whole.with_file_name(""));
            let name = lens_name(&super::relative(&folder, &whole.with_extension("")));
            lenses.files.insert(name.clone(), file);
            lenses.folder = Some(folder);
            name
        } else {
            lenses.folder =
                std::env::current_dir().ok().map(|here| project_lenses(&here).unwrap_or(here.join("lenses")));
            argument.to_owned()
        };
        let name = lenses.find(&name)?;
        Ok(lenses.compile(&name))
    }

    /// The lenses of the project at `root`, none of them compiled yet.
    pub fn of_project(root: &Path) -> Self {
        Self::new(super::read_folder(root, "lenses", &mut Vec::new()))
    }

    /// Its own, and then the built-in ones.
    pub fn names(&self) -> Vec<String> {
        let own = self.files.keys().map(String::as_str).filter(|name| !name.starts_with(BUILT_IN_FOLDER));
        let all: indexmap::IndexSet<&str> = own.chain(BUILT_IN.map(|(name, _)| name)).collect();
        all.into_iter().map(str::to_owned).collect()
    }

    /// The error is that it is missing, or its first mistake.
    pub fn get(&mut self, name: &str) -> Result<Arc<Lens>, String> {
        let name = self.find(name)?;
        self.compile(&name).map(|compiled| compiled.lens.clone()).map_err(|problems| problems[0].to_string())
    }

    /// The name under which the lens `name` can be compiled. A lens that imports its own name means the built-in one.
    pub(crate) fn find(&mut self, name: &str) -> Result<String, String> {
        if let Some(folder) = self.folder.as_ref().filter(|_| !self.files.contains_key(name)) {
            let paths = [format!("{name}.yaml"), format!("{name}.yml"), format!("{name}/{MODEL_FILE}")];
            let mut files = paths.iter().flat_map(|path| super::read_file(folder, &folder.join(path)));
            self.files.extend(files.next().map(|file| (name.to_owned(), file)));
        }
        let built_in = BUILT_IN.iter().find(|(known, _)| *known == name.trim_start_matches(BUILT_IN_FOLDER));
        if self.files.contains_key(name)
            && (built_in.is_none() || self.importing.last().is_none_or(|importer| importer != name))
        {
            return Ok(name.to_owned());
        }
        let Some((name, text)) = built_in else {
            let root = self.folder.as_ref().filter(|folder| folder.ends_with("lenses")).and_then(|it| it.parent());
            let unread = root.into_iter().flat_map(|root| Self::of_project(root).names());
            let hint = names::hint(name, BTreeSet::from_iter(unread.chain(self.names())));
            return Err(format!("there is no lens `{name}` in lenses/ or built in; {hint}"));
        };
        let name = format!("{BUILT_IN_FOLDER}{name}");
        let file = || Arc::new(SourceFile { path: format!("{name}.yaml"), text: (*text).to_owned() });
        self.files.entry(name.clone()).or_insert_with(file);
        Ok(name)
    }

    /// `name` is from [`Self::find`].
    pub(crate) fn compile(&mut self, name: &str) -> Result<Arc<Compiled>, Vec<Problem>> {
        if !self.compiled.contains_key(name) {
            self.importing.push(name.to_owned());
            let compiled = self.compile_anew(name);
            self.importing.pop();
            self.compiled.insert(name.to_owned(), compiled);
        }
        self.compiled[name].clone()
    }

    fn compile_anew(&mut self, name: &str) -> Result<Arc<Compiled>, Vec<Problem>> {
        let file = self.files[name].clone();
        let (mut document, definition) = Document::read::<Definition>(&file);
        let Some(mut definition) = definition else { return Err(document.into_problems()) };
        if definition.model.is_none() && Path::new(&file.path).ends_with(MODEL_FILE) && !document.has_cut(&["model"]) {
            document.report(&["model"], "there is no model in this file; make it anew with `lenswork lens learn`");
        }
        let (mut sources, mut imported_problems) = (BTreeMap::from([(name.to_owned(), file)]), Vec::new());
        let mut is_whole = true;
        for (place, import) in definition.import.to_vec().iter().enumerate().rev() {
            let found = self.find(import).and_then(|found| match self.importing.contains(&found) {
                true => Err(format!("`{import}` cannot be imported, since this lens would then import itself")),
                false if self.importing.len() > MOST_NESTED_IMPORTS => {
                    Err(format!("imports nest at most {MOST_NESTED_IMPORTS} deep"))
                }
                false => Ok(self.compile(&found)),
            });
            is_whole &= matches!(found, Ok(Ok(_)));
            match found {
                Ok(Ok(imported)) => {
                    if definition
                        .model
                        .as_ref()
                        .zip(imported.definition.model.as_ref())
                        .is_some_and(|(one, other)| one != other)
                    {
                        document.report(
                            &["import", &place.to_string()],
                            "a lens has one model at most, and this is a second",
                        );
                    }
                    definition.absorb(&imported.definition);
                    sources.extend(imported.sources.clone());
                }
                Ok(Err(problems)) => imported_problems = problems,
                Err(message) => document.report(&["import", &place.to_string()], message),
            }
        }
        // Without an import, most of what a lens says would look wrong.
        let lens = is_whole.then(|| Lens::new(&definition)).and_then(|lens| {
            let report = |mistake: lenswork_lens::Mistake| {
                let hint = mistake.choices.map(|(name, known)| format!("; {}", names::hint(&name, known)));
                if mistake.path.len() < 2 || !document.has_cut(&mistake.path[..2]) || mistake.path[0] != "items" {
                    document.report(&mistake.path, mistake.message + &hint.unwrap_or_default());
                }
            };
            lens.map_err(|mistakes| mistakes.into_iter().for_each(report)).ok()
        });
        let compiled =
            lens.map(|lens| Arc::new(Compiled { name: name.to_owned(), lens: Arc::new(lens), sources, definition }));
        document.finish(compiled).map_err(|own| [own, imported_problems].concat())
    }

    /// The mistakes of all lenses, used or not.
    pub(crate) fn problems(mut self) -> Vec<Problem> {
        let files = self.files.clone();
        let own_problems = |(name, file): (String, Arc<SourceFile>)| {
            self.compile(&name).err().into_iter().flatten().filter(move |problem| problem.file == file)
        };
        files.into_iter().flat_map(own_problems).collect()
    }
}
