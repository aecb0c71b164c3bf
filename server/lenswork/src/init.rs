//! `lenswork init`.

use std::{fs, path::PathBuf};

use anyhow::{Context, bail};
use clap::Args;

macro_rules! starter {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../starter/", $path)))),*] };
}

const FILES: [(&str, &str); 5] =
    starter!["lenswork.yaml", "dsas/clean.yaml", "lenses/parts.yaml", "tests/clean.yaml", "sample.csv"];

#[derive(Args)]
pub struct Init {
    /// The folder to make the project in
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn execute(self) -> anyhow::Result<()> {
        let mut files = Vec::from(FILES.map(|(name, text)| (self.folder.join(name), text)));
        if let Some((taken, _)) = files.iter().find(|(path, _)| path.exists()) {
            bail!("{} exists already, so nothing was written; choose another folder", taken.display());
        }
        files.extend(Some((self.folder.join(".gitignore"), ".lenswork/\n")).filter(|(path, _)| !path.exists()));
        for (path, text) in files {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        println!("Made a project in {}. There, try:\n", self.folder.display());
        println!("  lenswork run dsas/clean.yaml sample.csv\n  lenswork test\n  lenswork serve");
        Ok(())
    }
}
