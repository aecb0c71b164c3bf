//! The styles and scripts, built into the binary. Their paths hold a digest, so that a browser may keep them for good.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header};

macro_rules! assets {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets![
    "console.css",
    "icon.svg",
    "theme.js",
    "console.js",
    "start.js",
    "review.js",
    "review-pair.js",
    "review-rows.js"
];

static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all: String = ASSETS.iter().map(|(_, content)| *content).collect();
    blake3::hash(all.as_bytes()).to_hex()[..12].to_owned()
});

pub fn path(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub async fn get(Path((version, name)): Path<(String, String)>) -> Response {
    let Some((_, content)) = ASSETS.iter().find(|(known, _)| *known == name && version == *VERSION) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=31536000, immutable")], *content)
        .into_response()
}
