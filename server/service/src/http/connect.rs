//! The Connect protocol's unary calls. Each is rewritten as a gRPC call, by the API's descriptors, so that no RPC
//! needs code here and both protocols get the same answers.

use axum::{
    Router,
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http::{HeaderValue, Method, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use lenswork_api::MAX_MESSAGE_BYTES;
use lenswork_jobs::{Error, Reason, Result};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor};
use tonic::{Code, Status};
use tower::ServiceExt;

use super::{Failure, failure::JSON};

const BINARY: &str = "application/proto";
/// A gRPC message follows a byte of flags and four of length.
const PREFIX_BYTES: usize = 5;

pub struct Transcoder {
    descriptors: DescriptorPool,
    grpc: Router,
}

impl Transcoder {
    pub fn new(grpc: Router) -> Result<Self, prost_reflect::DescriptorError> {
        let mut descriptors = DescriptorPool::decode(lenswork_api::DESCRIPTORS)?;
        descriptors.decode_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)?;
        Ok(Self { descriptors, grpc })
    }

    pub async fn call(&self, request: Request) -> Result<Response, Failure> {
        let method = self.method(&request).ok_or_else(|| super::no_such_call(&request))?;
        if method.is_client_streaming() || method.is_server_streaming() {
            let message = format!(
                "{} streams, and so needs gRPC; over HTTP there are CreateUpload, AppendUpload and ListResultRows",
                method.name()
            );
            return Err(Error::new(Reason::CallNotFound, message).into());
        }
        let (mut head, body) = request.into_parts();
        let content_type = head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        let is_binary = content_type.is_some_and(|value| value.as_bytes().starts_with(BINARY.as_bytes()));
        let (input, output) = (method.input(), method.output());
        let message = convert(read(body).await?, move |sent| to_grpc(input, &sent, is_binary)).await?;

        let Ok(response) = self.grpc.clone().oneshot(Request::from_parts(head, Body::from(message))).await;
        let (head, body) = response.into_parts();
        let reply = body.collect().await.map_err(internal)?;
        let status = Status::from_header_map(reply.trailers().unwrap_or(&head.headers));
        if let Some(status) = status.filter(|status| status.code() != Code::Ok) {
            return Err(Failure(status));
        }
        let reply = reply.to_bytes().slice(PREFIX_BYTES..);
        Ok(if is_binary {
            ([(header::CONTENT_TYPE, BINARY)], reply).into_response()
        } else {
            ([(header::CONTENT_TYPE, JSON)], convert(reply, |reply| to_json(output, reply)).await?).into_response()
        })
    }

    fn method(&self, request: &Request) -> Option<MethodDescriptor> {
        let (service, name) = request.uri().path().strip_prefix('/')?.split_once('/')?;
        let service = self.descriptors.get_service_by_name(service).filter(|_| request.method() == Method::POST)?;
        service.methods().find(|method| method.name() == name)
    }
}

async fn read(body: Body) -> Result<Bytes> {
    let too_large = || {
        let message = format!("a request has at most {} MiB; send more with CreateUpload", MAX_MESSAGE_BYTES >> 20);
        Error::new(Reason::LimitExceeded, message)
    };
    if body.size_hint().lower() > MAX_MESSAGE_BYTES as u64 {
        return Err(too_large());
    }
    match Limited::new(body, MAX_MESSAGE_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(error) => Err(Error::invalid(format!("the request was cut off: {error}"))),
    }
}

/// A large message is converted where it holds up no other call.
async fn convert(message: Bytes, work: impl FnOnce(Bytes) -> Result<Vec<u8>> + Send + 'static) -> Result<Vec<u8>> {
    if message.len() < 16 << 10 { work(message) } else { tokio::task::spawn_blocking(|| work(message)).await? }
}

fn to_grpc(kind: MessageDescriptor, sent: &[u8], is_binary: bool) -> Result<Vec<u8>> {
    let parsed = if is_binary || sent.is_empty() {
        DynamicMessage::decode(kind.clone(), sent).map_err(|error| error.to_string())
    } else {
        let mut json = serde_json::Deserializer::from_slice(sent.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(sent));
        let message = DynamicMessage::deserialize(kind.clone(), &mut json);
        message.and_then(|message| json.end().map(|()| message)).map_err(|error| error.to_string())
    };
    let message = parsed.map_err(|cause| Error::invalid(format!("the body is not a {}: {cause}", kind.name())))?;
    let mut framed = vec![0; PREFIX_BYTES];
    message.encode(&mut framed).map_err(internal)?;
    let length = (framed.len() - PREFIX_BYTES) as u32;
    framed[1..PREFIX_BYTES].copy_from_slice(&length.to_be_bytes());
    Ok(framed)
}

fn to_json(kind: MessageDescriptor, reply: Bytes) -> Result<Vec<u8>> {
    serde_json::to_vec(&DynamicMessage::decode(kind, reply).map_err(internal)?).map_err(internal)
}

fn internal(error: impl std::fmt::Display) -> Error {
    Error::new(Reason::Internal, format!("a message could not be converted: {error}"))
}
