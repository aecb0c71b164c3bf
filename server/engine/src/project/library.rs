//! What a DSA may use beside its own file, and the sources that a job keeps of all that.

use std::{collections::BTreeMap, sync::Arc};

use lenswork_tables::names;
use serde::{Deserialize, Serialize};

use super::{Declarations, Environment, Lenses, Matchers, Templates, matchers, read_folder, variables};
use crate::{Plan, Problem, SourceFile};

/// How many DSAs may stand in one line of calls.
const MOST_DEPTH: usize = 16;

type Files = BTreeMap<String, Arc<SourceFile>>;

/// The content of all that a plan is made from. A job keeps it, so that no edit changes a job under way.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sources {
    pub name: String,
    pub dsa: Arc<SourceFile>,
    pub lenses: Files,
    /// The variables that it uses, and that other files declare.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: Declarations,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub templates: Files,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub matchers: Files,
    /// The DSAs that it runs, however far down. What they use is among the rest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub children: Files,
}

impl Sources {
    pub fn compile(&self, environment: &Arc<Environment>) -> Result<Plan, Vec<Problem>> {
        self.library().compile(&self.name, &self.dsa, environment)
    }

    pub(crate) fn library(&self) -> Library {
        let (lenses, templates) = (Lenses::new(self.lenses.clone()), Templates(self.templates.clone()));
        let matchers = Matchers::new(self.matchers.clone());
        Library::new(lenses, templates, matchers, self.variables.clone(), self.children.clone())
    }

    pub(crate) fn include(&mut self, child: &Self) {
        self.lenses.extend(child.lenses.clone());
        self.variables.extend(child.variables.clone());
        self.templates.extend(child.templates.clone());
        self.matchers.extend(child.matchers.clone());
        self.children.extend(child.children.clone().into_iter().chain([(child.name.clone(), child.dsa.clone())]));
    }
}

pub(crate) struct Library {
    pub lenses: Lenses,
    pub templates: Templates,
    pub matchers: Matchers,
    pub variables: Declarations,
    pub dsas: Files,
    plans: BTreeMap<String, Result<Arc<Plan>, Vec<Problem>>>,
    /// The DSAs that are being compiled, each for the one before it.
    callers: Vec<String>,
}

impl Library {
    fn new(lenses: Lenses, templates: Templates, matchers: Matchers, variables: Declarations, dsas: Files) -> Self {
        Self { lenses, templates, matchers, variables, dsas, plans: BTreeMap::new(), callers: Vec::new() }
    }

    pub fn read(environment: &Environment, dsas: Files, problems: &mut Vec<Problem>) -> Self {
        let [lenses, templates, matchers] =
            ["lenses", "templates", matchers::FOLDER].map(|folder| read_folder(&environment.root, folder, problems));
        let variables = variables::declared(environment, dsas.values(), problems);
        Self::new(Lenses::new(lenses), Templates::new(templates), Matchers::new(matchers), variables, dsas)
    }

    pub fn compile(
        &mut self,
        name: &str,
        file: &Arc<SourceFile>,
        environment: &Arc<Environment>,
    ) -> Result<Plan, Vec<Problem>> {
        self.callers.push(name.to_owned());
        let plan = Plan::compile(name, file, self, environment);
        self.callers.pop();
        plan
    }

    /// One of [`Self::dsas`], compiled once.
    pub fn plan(&mut self, name: &str, environment: &Arc<Environment>) -> Result<Arc<Plan>, Vec<Problem>> {
        if !self.plans.contains_key(name) {
            let plan = self.compile(name, &self.dsas[name].clone(), environment).map(Arc::new);
            self.plans.insert(name.to_owned(), plan);
        }
        self.plans[name].clone()
    }

    /// The DSA that `caller` runs as `written`.
    pub fn child(&mut self, caller: &str, written: &str, environment: &Arc<Environment>) -> Result<Arc<Plan>, String> {
        let name = resolve(caller, written)?;
        if let Some(start) = self.callers.iter().position(|known| *known == name) {
            let chain = self.callers[start..].iter().chain([&name]).map(|name| format!("`{name}`"));
            return Err(format!("a DSA cannot run itself, as here: {}", chain.collect::<Vec<_>>().join(", ")));
        } else if !self.dsas.contains_key(&name) {
            return Err(no_dsa(&name, self.dsas.keys()));
        }
        let too_deep = || format!("DSAs may run each other only {MOST_DEPTH} deep");
        // Far past the limit, so that only a DSA that is too deep itself gets here, whichever is compiled first.
        if self.callers.len() > 8 * MOST_DEPTH {
            return Err(too_deep());
        }
        match self.plan(&name, environment) {
            Ok(plan) if plan.depth >= MOST_DEPTH => Err(too_deep()),
            Ok(plan) => Ok(plan),
            Err(problems) if problems[0].message.contains(HAS_A_MISTAKE) => Err(problems[0].message.clone()),
            Err(problems) => Err(format!("the DSA `{name}`{HAS_A_MISTAKE}{}", problems[0])),
        }
    }
}

const HAS_A_MISTAKE: &str = " has a mistake: ";

pub fn no_dsa<'a>(name: &str, known: impl Iterator<Item = &'a String> + Clone) -> String {
    format!("there is no DSA {}; {}", names::list([name]), names::hint(name, known))
}

/// The name of the DSA that `caller` means by `written`.
pub fn resolve(caller: &str, written: &str) -> Result<String, String> {
    const HERE: &str = "${Internal.Entry.Current.Directory}";
    let path = written.strip_prefix(HERE).map_or(written.to_owned(), |rest| format!(".{rest}"));
    if ["${", "#{", "<%", "<?", "<$", "<@"].iter().any(|sign| path.contains(sign)) {
        return Err("which DSA runs cannot depend on data; use `route` or `when`, with a step for each".to_owned());
    }
    let folder = caller.rsplit_once('/').filter(|_| path.starts_with('.')).map(|(folder, _)| folder);
    let mut parts: Vec<&str> = folder.into_iter().flat_map(|folder| folder.split('/')).collect();
    for part in path.trim_end_matches(".yaml").trim_end_matches(".yml").split('/') {
        match part {
            "." | "" => {}
            ".." => _ = parts.pop().ok_or("this leads out of the project's `dsas` folder")?,
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}
