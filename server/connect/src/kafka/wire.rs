//! One connection to one broker.

use std::sync::Arc;

use bytes::Bytes;
use kafka_protocol::{
    ResponseError,
    messages::{
        ApiKey, RequestHeader, ResponseHeader, SaslAuthenticateRequest, SaslAuthenticateResponse, SaslHandshakeRequest,
        SaslHandshakeResponse,
    },
    protocol::{Decodable, Encodable, encode_request_header_into_buffer},
};
use rsasl::prelude::{Mechname, SASLClient, SASLConfig};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_rustls::TlsConnector;

use super::{Broker, Login};
use crate::{net, tls::Mode};

/// Far above what a broker takes as one batch, unless it has been told otherwise.
const MOST_REPLY_BYTES: u32 = 100 << 20;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Wire(Box<dyn Stream>);

impl Wire {
    /// `address` is `HOST:PORT`.
    pub async fn open(broker: &Broker, address: &str) -> Outcome<Self> {
        let host = address.rsplit_once(':').map_or("", |(host, _)| host).trim_matches(['[', ']']);
        let socket = net::connect(address).await?;
        // A broker's port has TLS or has not, so there is none to prefer. A password never leaves the machine without.
        let mode = match broker.tls.mode(host) {
            Mode::Prefer if broker.login.is_some() => Mode::Verify,
            mode => mode,
        };
        let mut wire = if matches!(mode, Mode::Require | Mode::Verify) {
            let tls = TlsConnector::from(Arc::new(broker.tls.client_config(mode)?));
            Self(Box::new(tls.connect(host.to_owned().try_into()?, socket).await?))
        } else {
            Self(Box::new(socket))
        };
        if let Some(login) = &broker.login {
            wire.log_in(login).await.map_err(|cause| format!("the login: {cause}"))?;
        }
        Ok(wire)
    }

    async fn log_in(&mut self, Login { user, password, mechanism }: &Login) -> Outcome<()> {
        let offer = SaslHandshakeRequest::default().with_mechanism((*mechanism).into());
        check(self.call::<SaslHandshakeResponse>(ApiKey::SaslHandshake, 1, offer).await?.error_code)?;
        let client = SASLClient::new(SASLConfig::with_credentials(None, user.clone(), password.read()?)?);
        let (mut session, mut heard) = (client.start_suggested(&[Mechname::parse(mechanism.as_bytes())?])?, None);
        loop {
            let mut said = Vec::new();
            let state = session.step(heard.as_deref(), &mut said)?;
            if state.has_sent_message() {
                let request = SaslAuthenticateRequest::default().with_auth_bytes(said.into());
                let reply: SaslAuthenticateResponse = self.call(ApiKey::SaslAuthenticate, 0, request).await?;
                heard = Some(check(reply.error_code).map(|()| reply.auth_bytes)?);
            }
            if state.is_finished() {
                return Ok(());
            }
        }
    }

    /// Each version that is used here is spoken by Kafka 2.1 and by Kafka 4.
    pub async fn call<R: Decodable>(&mut self, key: ApiKey, version: i16, request: impl Encodable) -> Outcome<R> {
        let header = RequestHeader::default().with_request_api_key(key as i16).with_request_api_version(version);
        let mut frame = Vec::new();
        encode_request_header_into_buffer(&mut frame, &header.with_client_id(Some("lenswork".into())))?;
        request.encode(&mut frame, version)?;
        self.0.write_all(&[&(frame.len() as u32).to_be_bytes()[..], &frame].concat()).await?;
        self.0.flush().await?;

        let length = self.0.read_u32().await.map_err(|error| format!("the connection has ended: {error}"))?;
        if length > MOST_REPLY_BYTES {
            return Err(format!("its answer has over {MOST_REPLY_BYTES} bytes; is `sslmode` right?").into());
        }
        let mut frame = vec![0; length as usize];
        self.0.read_exact(&mut frame).await?;
        let mut frame = Bytes::from(frame);
        ResponseHeader::decode(&mut frame, key.response_header_version(version))?;
        Ok(R::decode(&mut frame, version)?)
    }
}

pub fn check(code: i16) -> Outcome<()> {
    ResponseError::try_from_code(code).map_or(Ok(()), |error| Err(format!("the broker answers {error}").into()))
}
