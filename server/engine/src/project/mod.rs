//! A project folder: its settings, DSAs, lenses, templates and match models.

mod access;
mod calendar;
mod cluster;
mod environment;
mod followers;
mod lenses;
mod library;
mod limits;
mod matchers;
mod settings;
mod templates;
mod variables;

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

pub use access::{Expiry, Role, Tls, TlsFiles, Token};
pub use calendar::CalendarConfig;
pub use cluster::{Cluster, SCHEDULER_ADDRESS};
pub use environment::Environment;
pub use followers::FAILURE_FIELDS;
pub use lenses::{Compiled, Lenses, MODEL_FILE};
pub(crate) use library::Library;
pub use library::{Sources, no_dsa, resolve};
pub use limits::Limits;
pub use matchers::Matchers;
pub use settings::{Patience, SETTINGS_FILE, Settings, Slots};
pub use templates::Templates;
pub use variables::Declarations;
use walkdir::WalkDir;

use crate::{
    Plan, Problem, SourceFile,
    dsa::{CodeTemplate, Variable},
};

/// Each DSA's plan, or why it has none.
pub type Dsas = BTreeMap<String, Result<Arc<Plan>, Vec<Problem>>>;

pub struct Project {
    pub environment: Arc<Environment>,
    pub dsas: Dsas,
    pub followers: followers::Followers,
    /// The DSAs that each event starts.
    pub events: BTreeMap<String, Vec<Arc<Plan>>>,
    pub variables: Declarations,
    /// Every mistake in every file.
    pub problems: Vec<Problem>,
}

impl Project {
    /// Reads the project at `root`. Where a file is broken, what `previous` made of it keeps serving.
    pub fn load(root: &Path, previous: Option<&Self>) -> Self {
        let (mut environment, mut problems) = Environment::load(root);
        if let Some(previous) = previous.filter(|_| !problems.is_empty()) {
            environment = previous.environment.clone();
        }
        let (files, mut dsas) = (read_folder(root, "dsas", &mut problems), BTreeMap::new());
        let mut library = Library::read(&environment, files.clone(), &mut problems);
        let own_templates = library.templates.0.values().filter(|file| file.path.starts_with("templates/"));
        problems.extend(own_templates.flat_map(CodeTemplate::check));
        for (name, file) in files {
            let plan = library.plan(&name, &environment).or_else(|found| {
                let is_news =
                    |it: &&Problem| it.file == file || it.file.path.contains("template") && !problems.contains(it);
                let news: Vec<Problem> = found.iter().filter(is_news).cloned().collect();
                problems.extend(news);
                previous.and_then(|previous| previous.dsas.get(&name)?.clone().ok()).ok_or(found)
            });
            dsas.insert(name, plan);
        }
        problems.extend(library.lenses.problems());
        let (followers, mut events) = (followers::find(&dsas, &mut problems), BTreeMap::<_, Vec<_>>::new());
        for (plan, event) in
            dsas.values().flatten().filter_map(|it| Some((it, it.starts.trigger.as_ref()?.event.clone()?)))
        {
            events.entry(event).or_default().push(plan.clone());
        }
        Self { environment, dsas, followers, events, variables: library.variables, problems }
    }

    /// Only its settings.
    pub fn unread(root: &Path) -> Self {
        let (dsas, followers, events, variables, problems) = Default::default();
        Self { environment: Environment::load(root).0, dsas, followers, events, variables, problems }
    }

    /// A declared variable, or the mark of an incremental query.
    pub fn variable(&self, name: &str) -> Option<Variable> {
        let mark = || self.dsas.get(name.rsplit_once('/')?.0)?.as_ref().ok()?.mark_params(name);
        self.variables.get(name).cloned().or_else(|| mark().map(|per| Variable { per, ..Variable::default() }))
    }

    /// Compiles one DSA file, in the nearest folder above it that has a `lenswork.yaml` or a `dsas/`.
    pub fn load_dsa(path: &Path) -> io::Result<Result<Plan, Vec<Problem>>> {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).canonicalize()?;
        let path = folder.join(path.file_name().unwrap_or_default());
        let root = Self::root_above(&folder).unwrap_or(&folder);
        let file = read_file(root, &path)?;
        let (environment, mut problems) = Environment::load(root);
        let mut library = Library::read(&environment, read_folder(root, "dsas", &mut Vec::new()), &mut Vec::new());
        Ok(match library.compile(name_of(&file.path, "dsas"), &file, &environment) {
            Ok(plan) if problems.is_empty() => Ok(plan),
            compiled => {
                problems.extend(compiled.err().into_iter().flatten());
                Err(problems)
            }
        })
    }

    /// The nearest folder from `path` up that has a `lenswork.yaml` or a `dsas/`.
    pub fn root_above(path: &Path) -> Option<&Path> {
        path.ancestors().find(|folder| folder.join(SETTINGS_FILE).is_file() || folder.join("dsas").is_dir())
    }

    /// Differs whenever a file that [`Self::load`] reads has changed.
    pub fn fingerprint(root: &Path) -> Vec<(PathBuf, u64, Option<SystemTime>)> {
        let files = ["dsas", "lenses", "templates", matchers::FOLDER]
            .into_iter()
            .flat_map(|folder| source_files(root, folder))
            .chain([root.join(SETTINGS_FILE)]);
        files
            .filter_map(|path| path.metadata().ok().map(|metadata| (path, metadata.len(), metadata.modified().ok())))
            .collect()
    }
}

/// The files in and below `folder`, by their path under it without the extension.
pub fn read_folder(root: &Path, folder: &str, problems: &mut Vec<Problem>) -> BTreeMap<String, Arc<SourceFile>> {
    let mut files = BTreeMap::new();
    for path in source_files(root, folder) {
        match read_file(root, &path) {
            Ok(file) => {
                if let Some(twin) = files.insert(name_of(&file.path, folder).to_owned(), file.clone()) {
                    problems.push(Problem {
                        file: twin,
                        span: 0..0,
                        message: format!("{} has the same name", file.path),
                    });
                }
            }
            Err(error) => problems.push(unreadable(root, &path, &error)),
        }
    }
    files
}

/// All are YAML but the match models, which may have any extension.
fn source_files(root: &Path, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let holds_models = folder == matchers::FOLDER;
    let entries = WalkDir::new(root.join(folder)).follow_links(true).sort_by_file_name().into_iter();
    // Editors keep their drafts and locks in hidden files.
    let visible = entries.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.')).flatten();
    visible.map(walkdir::DirEntry::into_path).filter(move |path| {
        holds_models && path.is_file() || path.extension().is_some_and(|end| end == "yaml" || end == "yml")
    })
}

fn read_file(root: &Path, path: &Path) -> io::Result<Arc<SourceFile>> {
    if !path.starts_with(root.join(matchers::FOLDER)) && path.metadata()?.len() > crate::yaml::MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it is longer than the limit of {} MiB",
            crate::yaml::MAX_FILE_BYTES >> 20
        )));
    }
    let text = std::fs::read_to_string(path)?.trim_start_matches('\u{feff}').to_owned();
    Ok(Arc::new(SourceFile { path: relative(root, path), text }))
}

fn unreadable(root: &Path, path: &Path, error: &io::Error) -> Problem {
    let file = Arc::new(SourceFile { path: relative(root, path), text: String::new() });
    Problem { file, span: 0..0, message: format!("the file cannot be read: {error}") }
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

fn name_of<'a>(path: &'a str, folder: &str) -> &'a str {
    let inner = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path);
    inner.rsplit_once('.').map_or(inner, |(name, _)| name)
}
