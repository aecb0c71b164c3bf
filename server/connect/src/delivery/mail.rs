//! SMTP.

use std::{collections::HashSet, num::NonZeroU32, path::Path, time::Duration};

use lenswork_tables::{names, write::Format};
use lettre::{
    Address, Message,
    message::{
        Body, Mailbox, Mailboxes, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType},
    },
    transport::smtp::{
        self,
        authentication::{Credentials, DEFAULT_MECHANISMS},
        client::{AsyncSmtpConnection, Certificate, CertificateStore, TlsParameters},
        commands::{Data, Mail, Rcpt},
        extension::{ClientId, Extension, MailBodyParameter, MailParameter},
    },
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ANSWERS, Failure, Mistake, Outcome, Place, Watchdog, read_format};
use crate::{Secret, net::ADDRESS_TIMEOUT, tls::Mode};

const MOST_RECIPIENTS: usize = 100;
/// A mail gets the time that it needs at this speed, beside the timeout.
const SLOWEST_BYTES_A_SECOND: u64 = 50_000;
/// A server may check a whole mail before it answers, and to give up then is to send it twice. With the default timeout,
/// this gives the ten minutes that SMTP asks for.
const TIMEOUTS_FOR_LAST_ANSWER: u32 = 10;
/// A line has at most 998 characters, and a header is folded only at its spaces.
const MOST_SUBJECT_BYTES: usize = 900;

/// The server that sends mail.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Mail")]
pub struct MailConfig {
    /// `smtps://USER@HOST:PORT`, or `smtp://`, which takes STARTTLS where the server has it.
    url: String,
    /// Where the user's password comes from.
    password: Option<Secret>,
    /// The sender: an address, or `Name <address>`.
    from: String,
    /// Who may get mail, as addresses in which `*` is any text. Without it, only those whom a DSA names itself.
    allow: Option<Vec<String>>,
    /// Of attachments: `csv`, `tsv`, `xlsx`, `jsonl` or `parquet`. By default `txt`, with the job's separator.
    format: Option<String>,
    /// The size of the largest mail. By default 25.
    max_mb: Option<NonZeroU32>,
}

/// A checked [`MailConfig`].
pub struct Mailer {
    place: Place,
    from: Mailbox,
    pub allow: Option<Vec<String>>,
    pub format: Option<Format>,
    pub max_mb: u32,
}

/// This is stored with its job, so a field may be added only with a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    pub to: Vec<String>,
    pub subject: String,
    pub body: String,
}

pub struct Attachment {
    pub name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// The bare addresses in a list such as `a@example.com; Name <b@example.com>`.
pub fn parse_recipients(written: &str) -> Result<Vec<String>, String> {
    let list = written.trim_matches(|c: char| c.is_whitespace() || c == ';' || c == ',').replace(';', ",");
    if list.matches('@').count() > MOST_RECIPIENTS || list.len() > 256 * MOST_RECIPIENTS {
        return Err(format!("a mail has at most {MOST_RECIPIENTS} recipients"));
    }
    let mailboxes = Some(list).filter(|list| !list.contains(char::is_control)).and_then(|list| list.parse().ok());
    let mailboxes: Mailboxes =
        mailboxes.ok_or_else(|| format!("{} is not a mail address, or a list of them", names::quote(written)))?;
    Ok(mailboxes.into_iter().map(|mailbox| mailbox.email.to_string()).collect())
}

impl Mailer {
    pub fn new(config: &MailConfig, project: &Path) -> Result<Self, Mistake> {
        let place = Place::new(&config.url, &[("smtps", 465), ("smtp", 25)], config.password.as_ref(), project)?;
        if place.user.is_empty() != place.password.is_none() {
            return Err(("url", "a login is smtps://USER@HOST, with a `password`".to_owned()));
        }
        let allow = config.allow.clone();
        if let Some(wrong) = allow.iter().flatten().find(|pattern| !pattern.contains('@') && *pattern != "*") {
            return Err((
                "allow",
                format!("{} matches no address; write one as in *@example.com", names::quote(wrong)),
            ));
        }
        Ok(Self {
            from: config.from.parse().map_err(|_| ("from", "this is not a mail address".to_owned()))?,
            format: read_format(config.format.as_deref())?,
            max_mb: config.max_mb.map_or(25, NonZeroU32::get),
            allow,
            place,
        })
    }

    /// Its URL, which holds no secret.
    pub fn url(&self) -> String {
        self.place.to_string()
    }

    pub fn sender(&self) -> String {
        self.from.to_string()
    }

    /// The most that a mail's files may have together, since they grow by over a third on their way.
    pub fn room(&self) -> u64 {
        u64::from(self.max_mb) * 1_000_000 * 57 / 78
    }

    /// The addresses in `written`, if all may get mail. `is_authors` says that no caller has had a hand in it.
    pub fn recipients(&self, written: &str, is_authors: bool) -> Result<Vec<String>, String> {
        let recipients = parse_recipients(written)?;
        let is_allowed = |address: &String| match &self.allow {
            Some(patterns) => patterns.iter().any(|pattern| matches(pattern, address)),
            None => is_authors,
        };
        match recipients.iter().find(|address| !is_allowed(address)) {
            Some(address) => {
                let hint =
                    if self.allow.is_none() { "; without that key, only those whom a DSA names get mail" } else { "" };
                Err(format!("{} is not in `mail.allow` of lenswork.yaml{hint}", names::quote(address)))
            }
            None => Ok(recipients),
        }
    }

    /// Connects and logs in.
    pub async fn test(&self, patience: Duration) -> Outcome {
        Watchdog::default()
            .watch(patience, async { self.connect().await?.quit().await.map_err(failure) })
            .await
            .map(drop)
    }

    /// Sends to those who are not among `reached`, and adds them. If the server refuses some, the others still get it.
    /// `id` makes the Message-ID, by which a repeat can be known.
    pub async fn send(
        &self,
        letter: &Letter,
        files: Vec<Attachment>,
        id: &str,
        patience: Duration,
        reached: &mut Vec<String>,
    ) -> Outcome {
        let watchdog = Watchdog::default();
        let mut connection = watchdog.watch(patience, self.connect()).await?;
        let takes_utf8 = connection.server_info().supports_feature(Extension::SmtpUtfEight);
        let (to, unfit): (Vec<&String>, Vec<_>) = letter.to.iter().partition(|it| takes_utf8 || it.is_ascii());
        let refusal =
            |address| Failure::Lasting("the server takes no address outside ASCII".to_owned()).within(address);
        let (mut taken, mut refusals) = (Vec::new(), Vec::from_iter(unfit.into_iter().map(refusal)));
        if to.is_empty() && !refusals.is_empty() {
            return Err(refusals.remove(0));
        }
        let message = self.compose(letter, &to, files, id).map_err(|cause| Failure::Lasting(cause.to_string()))?;
        let bytes = message.formatted();
        let address = async {
            // All but addresses is encoded as ASCII.
            let wide = [MailParameter::SmtpUtfEight, MailParameter::Body(MailBodyParameter::EightBitMime)];
            let is_plain = bytes.is_ascii() && to.iter().all(|address| address.is_ascii());
            let sender = Mail::new(Some(self.from.email.clone()), if is_plain { Vec::new() } else { wide.into() });
            connection.command(sender).await.map_err(failure)?;
            let mut seen = HashSet::<String>::from_iter(reached.iter().cloned());
            for to in message.envelope().to().iter().filter(|to| seen.insert(to.to_string())) {
                match connection.command(Rcpt::new(to.clone(), Vec::new())).await {
                    Ok(_) => taken.push(to.to_string()),
                    // SMTP reads this as 452, too many recipients at once.
                    Err(error) if has_code(&error, "552") && !taken.is_empty() => {
                        refusals.push(Failure::Passing(failure(error).within(to).to_string()))
                    }
                    Err(error) if error.status().is_some() => refusals.push(failure(error).within(to)),
                    Err(error) => return Err(failure(error)),
                }
                watchdog.feed();
            }
            if taken.is_empty() { Ok(()) } else { connection.command(Data).await.map(drop).map_err(failure) }
        };
        watchdog.watch(patience, address).await?;
        if !taken.is_empty() {
            let send = async {
                connection.message(&bytes).await.map_err(|error| {
                    let is_too_large =
                        has_code(&error, "552") || error.is_permanent() && error.to_string().contains("5.3.4");
                    if is_too_large { Failure::TooLarge(error.to_string()) } else { failure(error) }
                })
            };
            let on_its_way = Duration::from_secs(bytes.len() as u64 / SLOWEST_BYTES_A_SECOND);
            let longer = patience.saturating_mul(TIMEOUTS_FOR_LAST_ANSWER).saturating_add(on_its_way);
            watchdog.watch(longer, send).await.map_err(Failure::in_doubt)?;
        }
        reached.extend(taken);
        let _ = tokio::time::timeout(Duration::from_secs(1), connection.quit()).await;
        let others = (!reached.is_empty()).then(|| "the others have it".to_owned());
        let causes = Vec::from_iter(refusals.iter().map(Failure::to_string).chain(others)).join("; ");
        let is_lasting = refusals.iter().all(|refusal| matches!(refusal, Failure::Lasting(_)));
        if refusals.is_empty() { Ok(()) } else { Err(Failure::new(is_lasting, causes)) }
    }

    fn compose(
        &self,
        letter: &Letter,
        to: &[&String],
        files: Vec<Attachment>,
        id: &str,
    ) -> Result<Message, Box<dyn std::error::Error>> {
        let subject = &letter.subject[..letter.subject.floor_char_boundary(MOST_SUBJECT_BYTES)];
        let mut message = Message::builder()
            .from(self.from.clone())
            .subject(subject.replace(char::is_control, " "))
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())));
        for address in to {
            message = message.to(address.parse::<Address>()?.into());
        }
        let text = SinglePart::plain(letter.body.clone());
        if files.is_empty() {
            return Ok(message.singlepart(text)?);
        }
        let mut parts = MultiPart::mixed().singlepart(text);
        for Attachment { name, media_type, bytes } in files {
            // Any other encoding would change the ends of lines.
            let body = Body::new_with_encoding(bytes, ContentTransferEncoding::Base64).map_err(|_| "no base64")?;
            parts =
                parts.singlepart(lettre::message::Attachment::new(name).body(body, ContentType::parse(media_type)?));
        }
        Ok(message.multipart(parts)?)
    }

    async fn connect(&self) -> Outcome<AsyncSmtpConnection> {
        let (place, name) = (&self.place, ClientId::default());
        let (is_wrapped, password) = (place.scheme == "smtps", place.password()?);
        // A password never leaves the machine for a server that has not proved who it is.
        let must_verify = is_wrapped || password.is_some() && !crate::tls::is_local(&place.host);
        let mode = place.tls.mode_or(if must_verify { Mode::Verify } else { Mode::Prefer });
        let wrapper = is_wrapped.then(|| self.tls(mode)).transpose()?;
        let connecting = AsyncSmtpConnection::connect_tokio1(
            (&*place.host, place.port),
            Some(ADDRESS_TIMEOUT),
            &name,
            wrapper,
            None,
        );
        let mut connection = connecting.await.map_err(failure)?;
        match mode {
            _ if is_wrapped => {}
            Mode::Disable => {}
            _ if connection.can_starttls() => connection.starttls(self.tls(mode)?, &name).await.map_err(failure)?,
            Mode::Prefer => {}
            _ => return Err(Failure::Lasting("the server has no STARTTLS; ?sslmode=disable does without".to_owned())),
        }
        if let Some(password) = password {
            let credentials = Credentials::new(place.user.clone(), password);
            connection.auth(DEFAULT_MECHANISMS, &credentials).await.map_err(|it| failure(it).within("the login"))?;
        }
        Ok(connection)
    }

    fn tls(&self, mode: Mode) -> Outcome<TlsParameters> {
        let is_unchecked = matches!(mode, Mode::Prefer | Mode::Require);
        let mut tls = TlsParameters::builder(self.place.host.clone()).dangerous_accept_invalid_certs(is_unchecked);
        if self.place.tls.authority.is_some() {
            tls = tls.certificate_store(CertificateStore::None);
            for root in self.place.tls.roots()? {
                tls = tls.add_root_certificate(Certificate::from_der(root.to_vec()).map_err(failure)?);
            }
        }
        tls.build_rustls().map_err(failure)
    }
}

fn has_code(error: &smtp::Error, code: &str) -> bool {
    error.status().is_some_and(|status| status.to_string() == code)
}

fn failure(error: smtp::Error) -> Failure {
    match (error.status(), std::error::Error::source(&error)) {
        (Some(code), Some(text)) => Failure::new(error.is_permanent(), format!("{ANSWERS} {code} {text}")),
        _ if error.is_client() => Failure::Lasting(error.to_string()),
        (_, cause) => Failure::of_tls(cause.map_or_else(|| error.to_string(), ToString::to_string)),
    }
}

/// A star stands for no sign by which a mail server could be told to pass the mail on to elsewhere.
fn matches(pattern: &str, address: &str) -> bool {
    let parts: Vec<String> = pattern.split('*').map(regex::escape).collect();
    pattern == "*"
        || regex::Regex::new(&format!("(?i)^{}$", parts.join("[^@%!\"]*"))).is_ok_and(|it| it.is_match(address))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_the_whole_address() {
        assert!(matches("*@example.com", "Ops.Team@EXAMPLE.com") && matches("*", "a@example.org"));
        let others = ["a@example.com.test", "a@exampleXcom", "a%example.org@example.com", "\"a@b.test\"@example.com"];
        assert!(!others.iter().any(|address| matches("*@example.com", address)));
    }

    #[test]
    fn recipients_are_read_as_people_type_them() {
        let both = parse_recipients(" a@example.com; Stores <b@example.com>; ").unwrap();
        assert_eq!(both, ["a@example.com", "b@example.com"]);
        assert!(parse_recipients("a@example.com\r\nBcc: b@example.org").is_err() && parse_recipients("a").is_err());
    }
}
