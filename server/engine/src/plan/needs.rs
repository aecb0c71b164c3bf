//! A step's texts with substitutions, and what else it needs from outside its rows.

use std::{collections::BTreeMap, sync::Arc};

use lenswork_connect::Database;
use lenswork_script::{Tags, Template, Uses};
use lenswork_tables::names;

use super::{Node, Used};
use crate::{
    Problem, SourceFile,
    dsa::Dsa,
    project::{Declarations, Environment},
    yaml::{self, Document},
};

#[derive(Default)]
pub struct Needs {
    pub texts: Vec<Written>,
    /// By the name of the connection.
    pub databases: BTreeMap<String, Arc<Database>>,
    pub variables: Vec<NamedVariable>,
    /// The field by which its query is incremental.
    pub incremental: Option<String>,
    /// Whether it takes its rows for all that its table is to hold.
    pub deletes_others: bool,
    /// Whether it then deletes only the rows whose key it has not got.
    pub deletes_by_key: bool,
    /// Whether it sends mail or files.
    pub sends: bool,
    /// The parameters that are recipients as they stand, and so can be checked before a job exists.
    pub recipient_params: Vec<String>,
    /// The options of its template.
    pub options: Vec<String>,
    /// The field that its lens reads.
    pub lens_text: Option<String>,
}

/// A variable that a step names in a key of its own.
pub struct NamedVariable {
    pub name: String,
    pub is_set: bool,
    pub must_be_declared: bool,
    /// From the step.
    pub path: Vec<String>,
}

impl Needs {
    pub fn mentions(&self, word: &str) -> bool {
        self.texts.iter().any(|text| text.uses.words.contains(word))
    }

    pub fn may_read(&self, variable: &str) -> bool {
        [variable, "Env", "ctvariable"].iter().any(|word| self.mentions(word))
            || self.variables.iter().any(|named| named.name == variable)
    }

    pub fn name_variable(&mut self, name: &str, is_set: bool, path: &[&str]) -> &mut NamedVariable {
        let path = path.iter().map(|key| (*key).to_owned()).collect();
        self.variables.push_mut(NamedVariable { name: name.to_owned(), is_set, must_be_declared: false, path })
    }
}

/// The position of a text among its step's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextId(pub usize);

/// What a text belongs to.
#[derive(Clone, Default)]
pub struct OwnedRoles {
    /// The connections `SRC` and `DEST`.
    pub source: Option<String>,
    pub target: Option<String>,
    /// The names whose data is code.
    pub raw: Vec<String>,
}

/// A text with substitutions, and where it stands.
pub struct Written {
    pub template: Template,
    pub uses: Uses,
    pub roles: OwnedRoles,
    /// A template's `<% %>` needs the fields of the rows, and so waits for its step.
    pub is_deferred: bool,
    file: Arc<SourceFile>,
    path: Vec<String>,
}

impl Written {
    pub fn new(source: &str, tags: Tags, file: &Arc<SourceFile>, path: Vec<String>) -> Self {
        let template = Template::new(source, tags);
        Self {
            uses: template.check(),
            template,
            roles: OwnedRoles::default(),
            is_deferred: false,
            file: file.clone(),
            path,
        }
    }

    /// For Python, in which any word may name a variable or a built-in object.
    pub fn take_all_words(&mut self) {
        let words = self.template.source().split(|c: char| !c.is_alphanumeric() && c != '_');
        self.uses.words.extend(words.map(str::to_owned));
    }

    /// `offset` is a byte of the text.
    pub fn problem(&self, offset: Option<usize>, message: String) -> Problem {
        yaml::problem_in(&self.file, &self.path, offset, message)
    }

    /// The error with its file, line and column.
    pub fn explain(&self, error: &lenswork_script::Error) -> String {
        self.problem(error.offset(), error.to_string()).to_string()
    }
}

/// Reports the mistakes in all texts, and returns the warnings.
pub fn check<'a>(
    nodes: &'a [Node],
    defaults: impl Iterator<Item = &'a Written>,
    dsa: &Dsa,
    environment: &Environment,
    document: &mut Document,
) -> Vec<Problem> {
    if let Some(Err(message)) = dsa.calendar.as_ref().map(|name| environment.calendar(name)) {
        document.report(&["calendar"], message);
    }
    let texts: Vec<&Written> = nodes.iter().flat_map(|node| &node.needs.texts).chain(defaults).collect();
    // A text that could not be read may define the function too.
    let is_defined = |name: &String| {
        texts.iter().any(|Written { uses, .. }| {
            uses.defined_functions.contains(name)
                || uses.outline.is_none() && uses.words.contains(name) && uses.mistakes.is_empty()
        })
    };
    let mut warnings = Vec::new();
    for text in &texts {
        let Uses { mistakes, calendars, called_functions, plain_tags, .. } = &text.uses;
        let mistakes = mistakes.iter().map(|mistake| (mistake.offset(), mistake.to_string()));
        let calendars = calendars.iter().filter_map(|(name, at)| Some((Some(*at), environment.calendar(name).err()?)));
        let functions = called_functions.iter().filter(|(name, _)| !is_defined(name));
        let functions =
            functions.map(|(name, at)| (Some(*at), format!("no script of this DSA defines a function `{name}`")));
        mistakes.chain(calendars).chain(functions).for_each(|(at, message)| document.add(text.problem(at, message)));
        warnings.extend(plain_tags.iter().map(|&at| {
            let sign = &text.template.source()[at..at + 2];
            text.problem(Some(at), format!("a tag `{sign}` is not made here, and stays plain text"))
        }));
    }
    warnings
}

/// Warns of each `${name}` that nearly names something. Any other may be a parent's variable, or be meant as text.
pub fn slips(nodes: &[Node], dsa: &Dsa, variables: &BTreeMap<String, Used>, declared: &Declarations) -> Vec<Problem> {
    let mut warnings = Vec::new();
    // A mail's texts also name the fields of its rows.
    for Node { needs, .. } in nodes.iter().filter(|node| !node.needs.sends) {
        let known = || needs.options.iter().chain(dsa.params.keys()).chain(variables.keys()).chain(declared.keys());
        for text in &needs.texts {
            for (name, at) in text.uses.references.iter().filter(|(name, _)| !known().any(|known| known == name)) {
                warnings.extend(names::near_miss(name, known()).map(|meant| {
                    let message =
                        format!("`${{{name}}}` names nothing here, and stays plain text; did you mean `{meant}`?");
                    text.problem(Some(*at), message)
                }));
            }
        }
    }
    warnings
}

/// Steps that share scripts or variables run one after another, in `order`, so that a job's outcome never depends on
/// which of them is quicker.
pub fn take_turns(nodes: &mut [Node], order: &[usize], variables: &BTreeMap<String, Used>) {
    let mut previous = None;
    for &index in order {
        let node = &mut nodes[index];
        let reads_variable = variables.keys().any(|name| node.needs.mentions(name));
        node.is_ordered = node.effect().is_some()
            || node.needs.incremental.is_some()
            || reads_variable
            || node.executor().is_some() && !variables.is_empty()
            || node.needs.texts.iter().any(|text| text.uses.is_scripted);
        if node.is_ordered && node.built.is_some() {
            node.after.extend(previous.replace(index));
        }
    }
}
