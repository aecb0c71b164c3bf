//! One try at a delivery: its files, their names, and the words that go with them.

use std::{io::Read, path::Path, sync::Arc};

use lenswork_connect::delivery::{Attachment, Failure, Letter, Mailer};
use lenswork_engine::Target;
use lenswork_tables::{names::count, write::Format};

use super::Delivery;
use crate::{Error, Job, Jobs, Reason, export::Form};

pub struct PlannedFile {
    pub name: String,
    step: usize,
    /// `None` is text with the job's separator.
    format: Option<Format>,
}

impl Jobs {
    /// The error is that the settings no longer have its server.
    pub(super) fn files_of(&self, job: &Job, delivery: &Delivery) -> Result<Vec<PlannedFile>, String> {
        let (environment, steps) = (self.catalog.project().environment.clone(), job.carried_by(delivery));
        let (pattern, format) = match &delivery.dispatch.target {
            Target::Mail(_) => ("{step}", environment.mailer()?.format),
            Target::Ftp(name) => environment.site(name).map(|site| (site.name.as_str(), site.format))?,
        };
        // Several outputs must not end up under one name.
        let pattern = [pattern, if steps.len() > 1 && !pattern.contains("{step}") { "-{step}" } else { "" }].concat();
        let files = steps.into_iter().map(|step| match delivery.dispatch.file.clone() {
            Some(name) if name.to_lowercase().ends_with(".txt") => PlannedFile { name, step, format: None },
            Some(name) if name.contains('.') => {
                PlannedFile { format: Format::of_path(Path::new(&name)).ok().or(format), name, step }
            }
            stem => {
                let named = pattern.replace("{job}", &job.id.to_string()).replace("{step}", &job.steps[step].name);
                let stem = stem.unwrap_or_else(|| named.replace("{dsa}", &job.dsa.replace('/', "-")));
                PlannedFile { name: format!("{stem}.{}", format.map_or("txt", Format::name)), step, format }
            }
        });
        Ok(files.collect())
    }

    pub(super) async fn send(
        self: &Arc<Self>,
        job: &Job,
        index: usize,
        reached: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let (environment, delivery) = (self.catalog.project().environment.clone(), &job.deliveries[index]);
        let (files, patience) =
            (self.files_of(job, delivery).map_err(Failure::Lasting)?, environment.settings.delivery.timeout.0);
        // No other delivery has it, even in another data folder.
        let id = format!("{}-{}-{:x}", job.id, index + 1, job.created.timestamp_micros());
        let letter = match &delivery.dispatch.target {
            Target::Mail(letter) => self.complete_letter(job, delivery, letter.clone()),
            Target::Ftp(name) => {
                let mut written = Vec::new();
                for file in files {
                    if !reached.contains(&file.name) {
                        self.require_newest(job, delivery, name, &file.name)?;
                    }
                    let (content, _) = self.write_file(job, &file, u64::MAX).await?;
                    written.push((file.name, content.into()));
                }
                return environment.site(name).map_err(Failure::Lasting)?.upload(written, &id, patience, reached).await;
            }
        };
        let mailer = environment.mailer().map_err(Failure::Lasting)?;
        let sent =
            async { mailer.send(&letter, self.attachments(job, &files, mailer).await?, &id, patience, reached).await };
        match sent.await {
            Err(Failure::TooLarge(cause)) if !files.is_empty() => {
                let cause = format!("the results are too large to mail: {cause}");
                let body =
                    format!("{}\n\nNothing is attached, since {cause}. Job {} keeps them.\n", letter.body, job.id);
                let (notice, mut told) = (Letter { body, ..letter }, Vec::new());
                match mailer.send(&notice, Vec::new(), &format!("{id}-notice"), patience, &mut told).await {
                    // Once some have it, another try would tell them again.
                    Err(failure) if told.is_empty() => Err(failure),
                    _ => Err(Failure::TooLarge(cause)),
                }
            }
            sent => sent,
        }
    }

    async fn attachments(
        self: &Arc<Self>,
        job: &Job,
        files: &[PlannedFile],
        mailer: &Mailer,
    ) -> Result<Vec<Attachment>, Failure> {
        let (mut attachments, mut room) = (Vec::new(), mailer.room());
        for file in files {
            let (mut content, length) = self.write_file(job, file, room).await?;
            let too_large = || Failure::TooLarge(format!("a mail may have {} MB", mailer.max_mb));
            room = room.checked_sub(length).ok_or_else(too_large)?;
            let mut bytes = Vec::with_capacity(length as usize);
            tokio::task::block_in_place(|| content.read_to_end(&mut bytes))?;
            let media_type = file.format.map_or("text/plain; charset=utf-8", Format::media_type);
            attachments.push(Attachment { name: file.name.clone(), media_type, bytes });
        }
        Ok(attachments)
    }

    async fn write_file(
        self: &Arc<Self>,
        job: &Job,
        file: &PlannedFile,
        room: u64,
    ) -> Result<(std::fs::File, u64), Failure> {
        let separator = Some(job.options.separator.as_str()).filter(|it| !it.is_empty()).unwrap_or("\t");
        let form = file.format.map_or_else(|| Form::Text(separator.to_owned()), |format| Form::File(format, false));
        let written = async { self.export_within(self.stored_output(job, file.step, 0)?, form, room).await };
        written.await.map_err(|Error { reason, message, .. }| match reason {
            Reason::Unavailable | Reason::LimitExceeded => Failure::Passing(message),
            _ => Failure::Lasting(format!("`{}` cannot be written: {message}", file.name)),
        })
    }

    fn complete_letter(&self, job: &Job, delivery: &Delivery, mut letter: Letter) -> Letter {
        let is_result = delivery.step.is_none_or(|step| job.steps[step].is_output());
        if letter.subject.is_empty() {
            let what = delivery.step.map_or("results", |step| &job.steps[step].name);
            letter.subject = format!("{}: {what} of job {}", job.dsa, job.id);
        }
        if is_result {
            let mut lines = vec![format!("Job {} of {}", job.id, job.dsa)];
            lines.extend(Some(job.description.clone()).filter(|it| !it.is_empty()));
            lines.push(String::new());
            let steps = job.carried_by(delivery).into_iter().map(|step| &job.steps[step]);
            lines.extend(steps.map(|step| format!("{}: {}", step.name, count(step.rows[1], "row"))));
            lines.extend(self.link(&format!("/jobs/{}", job.id)).map(|link| format!("\n{link}")));
            letter.body = lines.join("\n");
        }
        letter
    }

    /// To a page of the console, if the settings say where that is.
    pub(crate) fn link(&self, path: &str) -> Option<String> {
        let project = self.catalog.project();
        Some(format!("{}{path}", project.environment.settings.public_url.as_ref()?.trim_end_matches('/')))
    }
}
