//! Takes in a job's request and input, part by part, before the job exists.

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use lenswork_engine::{Arguments, InputKind, Options, Plan};
use lenswork_store::{Payload, PayloadWriter};
use lenswork_tables::{
    ipc,
    read::{self, ColumnMatcher, FileOptions, RecordReader},
    types,
};

use crate::{
    Caller, Delivery, Error, Jobs, Priority, Reason, Result, keys, limits::Reservation, record::InputForm,
    results::MAX_READ_ID_BYTES,
};

/// The most text that a request's description, parameters and ids may have together.
pub const MAX_OPTION_BYTES: usize = 1 << 20;
/// Up to here, running a job costs less than handing it to another thread.
const SMALL_BYTES: usize = 16 << 10;

pub struct Request {
    pub caller: Caller,
    pub dsa: String,
    pub priority: Priority,
    pub description: String,
    pub request_id: String,
    /// Where the results go, if not back to the caller. Empty means not given.
    pub email: String,
    pub ftp: String,
    pub options: Options,
}

/// A checked request whose input is still arriving.
pub struct Intake {
    request: Request,
    plan: Arc<Plan>,
    arguments: Arguments,
    deliveries: Vec<Delivery>,
    form: Form,
    writer: PayloadWriter,
    /// Of everything that the caller sent, if it gave a request id.
    content: Option<Box<blake3::Hasher>>,
    bytes: usize,
    reservation: Option<Reservation>,
}

enum Form {
    Nothing,
    Records(RecordReader),
    Arrow(ColumnMatcher),
    File(FileOptions),
}

/// A request with all of its input.
pub struct Submission {
    pub(crate) request: Request,
    pub plan: Arc<Plan>,
    pub(crate) arguments: Arguments,
    pub(crate) deliveries: Vec<Delivery>,
    pub(crate) input: Input,
    /// The digests of the caller with its request id, and of the content.
    pub(crate) identity: Option<(String, blake3::Hash)>,
    pub(crate) is_small: bool,
    _reservation: Option<Reservation>,
}

#[derive(Clone)]
pub(crate) enum Input {
    None,
    /// A few raw rows, which need no encoding if their job completes at once.
    Batch(RecordBatch),
    Payload(InputForm, Payload),
}

impl Submission {
    /// The id under which the call that starts the job also reads it, so that the call can be repeated.
    pub fn read_id(&self) -> String {
        self.request.request_id[..self.request.request_id.floor_char_boundary(MAX_READ_ID_BYTES)].to_owned()
    }
}

impl Input {
    pub fn form(&self) -> InputForm {
        match self {
            Self::None => InputForm::None,
            Self::Batch(_) => InputForm::Rows,
            Self::Payload(form, _) => form.clone(),
        }
    }

    /// `writer` is used if the rows are not encoded yet.
    pub fn to_payload(&self, mut writer: PayloadWriter) -> Result<Option<Payload>> {
        match self {
            Self::None => Ok(None),
            Self::Payload(_, payload) => Ok(Some(payload.clone())),
            Self::Batch(batch) => {
                append(&mut writer, batch)?;
                Ok(Some(writer.finish()?))
            }
        }
    }
}

impl Jobs {
    pub async fn intake(self: &Arc<Self>, request: Request) -> Result<Intake> {
        if self.stopping.is_cancelled() {
            return Err(Error::stopping());
        }
        if request.options.bytes() + request.description.len() + request.request_id.len() > MAX_OPTION_BYTES {
            return Err(Error::new(
                Reason::LimitExceeded,
                "a job's description, request id and parameters may have 1 MiB together",
            ));
        }
        let plan = self.plan(&request.caller, &request.dsa).await?;
        let arguments = plan.arguments(&request.options).map_err(Error::invalid)?;
        let deliveries = Delivery::of_request(&request.email, &request.ftp, &self.catalog.project().environment)?;
        let reservation = self.reserve(&request.caller).map(Some).or_else(|refusal| {
            // A repeated request takes no more room, and its caller needs the id.
            let digest =
                Some(&request.request_id).filter(|id| !id.is_empty()).map(|id| request.caller.request_digest(id));
            digest.and_then(|digest| self.ledger.store.get(&keys::request(&digest)).ok()?).map(|_| None).ok_or(refusal)
        })?;

        let content = (!request.request_id.is_empty()).then(|| {
            serde_json::to_vec(&(&request.dsa, request.priority, &request.description, &request.options, &deliveries))
        });
        let content = content.transpose()?.map(|options| Box::new(blake3::Hasher::new().update(&options).clone()));
        Ok(Intake {
            writer: self.new_payload(request.priority),
            request,
            plan,
            arguments,
            deliveries,
            form: Form::Nothing,
            content,
            bytes: 0,
            reservation,
        })
    }

    /// Calls `push` with a part of `bytes` bytes: here if the input is small, and otherwise on the job's own threads.
    pub async fn feed(
        &self,
        mut intake: Intake,
        bytes: usize,
        push: impl FnOnce(&mut Intake) -> Result<()> + Send + 'static,
    ) -> Result<Intake> {
        intake.bytes += bytes;
        self.check_input_size(intake.bytes)?;
        if intake.is_small() {
            return push(&mut intake).map(|()| intake);
        }
        self.offload(intake.request.priority, move || push(&mut intake).map(|()| intake)).await
    }

    pub async fn seal(&self, intake: Intake) -> Result<Submission> {
        if intake.is_small() {
            intake.finish()
        } else {
            self.offload(intake.request.priority, || intake.finish()).await
        }
    }
}

impl Intake {
    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    fn is_small(&self) -> bool {
        self.bytes <= SMALL_BYTES
    }

    pub fn push_line(&mut self, line: &str) -> Result<()> {
        self.digest(Some(line.as_bytes()));
        self.start_records()?;
        let separator =
            Some(self.request.options.separator.as_str()).filter(|separator| !separator.is_empty()).unwrap_or("\t");
        let Form::Records(reader) = &mut self.form else { return Err(mixed()) };
        reader.push_line(line, separator)?.map_or(Ok(()), |batch| append(&mut self.writer, &batch))
    }

    pub fn push_record<'a>(&mut self, fields: impl ExactSizeIterator<Item = Option<&'a str>> + Clone) -> Result<()> {
        if self.content.is_some() {
            self.digest(Some(&fields.len().to_le_bytes()));
            fields.clone().for_each(|field| self.digest(field.map(str::as_bytes)));
        }
        self.start_records()?;
        let Form::Records(reader) = &mut self.form else { return Err(mixed()) };
        reader.push_record(fields)?.map_or(Ok(()), |batch| append(&mut self.writer, &batch))
    }

    /// `stream` is a whole Arrow IPC stream.
    pub fn push_arrow(&mut self, stream: Bytes) -> Result<()> {
        self.digest(Some(&stream));
        let batches = read::arrow_stream(stream)?;
        if let Form::Nothing = self.form {
            let layout = self.plan.layout(&self.arguments).ok_or_else(|| Error::invalid(self.plan.refuse_rows()))?;
            self.form = Form::Arrow(ColumnMatcher::new(&layout, batches[0].schema_ref())?);
        }
        let Form::Arrow(matcher) = &mut self.form else { return Err(mixed()) };
        batches.iter().try_for_each(|batch| append(&mut self.writer, &matcher.push(batch)?))
    }

    /// `options` count with the first bytes only.
    pub fn push_file(&mut self, bytes: &[u8], options: FileOptions) -> Result<()> {
        if let Form::Nothing = self.form {
            self.plan.layout(&self.arguments).ok_or_else(|| Error::invalid(self.plan.refuse_rows()))?;
            self.digest(Some(&serde_json::to_vec(&options)?));
            self.form = Form::File(FileOptions { separator: self.request.options.separator.clone(), ..options });
        }
        let Form::File(_) = self.form else { return Err(mixed()) };
        // Without lengths, since it does not matter how a file was cut into messages.
        self.content.iter_mut().for_each(|content| _ = content.update(bytes));
        Ok(self.writer.append(bytes)?)
    }

    fn start_records(&mut self) -> Result<()> {
        match (&self.form, &self.plan.input) {
            (Form::Nothing, InputKind::Rows { raw_schema, .. }) => {
                self.form = Form::Records(RecordReader::new(raw_schema.clone()))
            }
            (Form::Nothing, _) => return Err(Error::invalid(self.plan.refuse_rows())),
            _ => {}
        }
        Ok(())
    }

    fn digest(&mut self, part: Option<&[u8]>) {
        if let Some(content) = &mut self.content {
            content
                .update(&part.map_or(u64::MAX, |part| part.len() as u64).to_le_bytes())
                .update(part.unwrap_or_default());
        }
    }

    fn finish(mut self) -> Result<Submission> {
        if let InputKind::Rows { .. } = self.plan.input {
            self.start_records()?;
        }
        let is_small = self.is_small();
        let input = match self.form {
            Form::Nothing => Input::None,
            Form::Records(reader) if is_small && self.writer.is_empty() => Input::Batch(reader.finish()?),
            Form::Records(reader) => {
                append(&mut self.writer, &reader.finish()?)?;
                Input::Payload(InputForm::Rows, self.writer.finish()?)
            }
            Form::Arrow(_) => Input::Payload(InputForm::Rows, self.writer.finish()?),
            Form::File(options) => Input::Payload(InputForm::File(options), self.writer.finish()?),
        };
        let request = || self.request.caller.request_digest(&self.request.request_id);
        let identity = self.content.map(|content| (request(), content.finalize()));
        // A small workbook or Parquet file can hold very many rows.
        let is_small = is_small && !matches!(input, Input::Payload(InputForm::File(_), _));
        let Self { request, plan, arguments, deliveries, reservation, .. } = self;
        Ok(Submission { request, plan, arguments, deliveries, input, identity, is_small, _reservation: reservation })
    }
}

pub fn append(writer: &mut PayloadWriter, raw: &RecordBatch) -> Result<()> {
    for frame in ipc::encode(raw.columns(), raw.num_rows(), &types::portable_schema(raw.schema_ref()))? {
        writer.append_frame(frame.rows, &frame.bytes)?;
    }
    Ok(())
}

fn mixed() -> Error {
    Error::invalid("a job has one kind of input: rows, Arrow or a file")
}
