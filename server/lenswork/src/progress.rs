//! A line on the terminal that shows how far a job has come. Elsewhere it shows nothing.

use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub const INTERVAL: Duration = Duration::from_millis(100);

    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self(ProgressBar::new_spinner().with_style(style))
    }

    /// For news that is rare, and so worth a line where there is no terminal.
    pub fn announce(&self, message: String) {
        self.0.is_hidden().then(|| eprintln!("{message}"));
        self.0.enable_steady_tick(Self::INTERVAL);
        self.show(message);
    }

    pub fn show(&self, message: String) {
        self.0.set_message(message);
        self.0.tick();
    }

    /// From now on it shows nothing, so that rows can be printed.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}

/// `input 1,200 · cleaned 1,100`, from each step's name, kind and rows in.
pub fn counts<'a>(steps: impl IntoIterator<Item = (&'a str, &'a str, u64)>) -> String {
    let shown = steps.into_iter().filter(|(_, kind, _)| matches!(*kind, "input" | "query" | "output"));
    shown.map(|(name, _, rows)| format!("{name} {}", HumanCount(rows))).collect::<Vec<_>>().join(" · ")
}
