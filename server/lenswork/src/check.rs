//! `lenswork check`.

use std::{
    io::{IsTerminal, stderr},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use clap::Args;
use lenswork_engine::{Problem, Project};
use lenswork_tables::names::count;

#[derive(Args)]
pub struct ProjectArgument {
    /// The project's folder, or any path inside it
    #[arg(default_value = ".")]
    project: PathBuf,
}

impl ProjectArgument {
    pub fn root(&self) -> anyhow::Result<PathBuf> {
        root_above(&self.project)
    }
}

/// The project that `path` is in.
pub fn root_above(path: &Path) -> anyhow::Result<PathBuf> {
    let start = path.canonicalize().with_context(|| format!("cannot open {}", path.display()))?;
    let root = Project::root_above(&start).map(PathBuf::from);
    root.ok_or_else(|| {
        anyhow!("{} is not a project: it has no lenswork.yaml and no dsas/; `lenswork init` makes one", start.display())
    })
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    project: ProjectArgument,
}

impl Check {
    pub fn execute(self) -> anyhow::Result<()> {
        let project = Project::load(&self.project.root()?, None);
        print(project.dsas.values().flatten().flat_map(|plan| &plan.warnings), true);
        let tests = crate::test::load(&project)?;
        println!("no mistakes in {} and {}", count(project.dsas.len(), "DSA"), count(tests.len(), "test"));
        Ok(())
    }
}

/// Prints each problem, and returns the error that sums them up.
pub fn report(problems: &[Problem]) -> anyhow::Error {
    print(problems, false);
    anyhow!("found {}", count(problems.len(), "mistake"))
}

fn print<'a>(problems: impl IntoIterator<Item = &'a Problem>, are_warnings: bool) {
    let colour = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for problem in problems {
        if stderr().is_terminal() {
            eprintln!("{}\n", problem.render(are_warnings, colour));
        } else {
            // A line for each is what editors, CI logs and grep can use.
            eprintln!("{}{problem}", if are_warnings { "warning: " } else { "" });
        }
    }
}
