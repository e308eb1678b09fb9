//! The page's files, which the build script embeds.

use std::sync::LazyLock;

use axum::Router;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::response::{AppendHeaders, Html, IntoResponse};
use axum::routing::get;
use gfxfit_live::FailureCode;

use crate::response::ApiError;

/// Each file's path below the page's root, and its bytes. `NAME.br` and `NAME.gz` are packed copies.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The samples are embedded with their bits inverted. Or else gfxfit would find GPU code in itself, and judge that.
static FILES: LazyLock<Vec<(&str, &[u8])>> = LazyLock::new(|| {
    let restored = |bytes: &[u8]| &*bytes.iter().map(|byte| !byte).collect::<Vec<_>>().leak();
    EMBEDDED
        .iter()
        .map(|&(path, bytes)| (path, if path.starts_with("samples/") { restored(bytes) } else { bytes }))
        .collect()
});

/// False if there was no wasm32 target to build the page for.
pub const HAS_PAGE: bool = !EMBEDDED.is_empty();

/// What to say then.
pub const NO_PAGE: &str = "this gfxfit was built without the page, since Rust had no wasm32 target. Run `./dev serve` \
    in the source folder, or `rustup target add wasm32-unknown-unknown` and build it again";

/// The page as a static site: each file's path and its bytes.
pub fn page_files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().copied().filter(|(path, _)| !path.ends_with(".br") && !path.ends_with(".gz"))
}

/// `role` tells the page which API it has behind it. On a static host it has none.
pub(crate) fn routes(role: &str) -> Router {
    let marked = format!("<head>\n    <meta name=\"gfxfit-server\" content=\"{role}\" />");
    let index = file("index.html").map(|bytes| String::from_utf8_lossy(bytes).replacen("<head>", &marked, 1));
    let root = get(async move || index.map(Html).ok_or_else(|| ApiError::new(FailureCode::NotFound, NO_PAGE)));
    FILES.iter().fold(Router::new().route("/", root), |router, &(path, bytes)| {
        router.route(&format!("/{path}"), get(async move |headers: HeaderMap| respond(path, bytes, &headers)))
    })
}

fn file(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == path).map(|&(_, bytes)| bytes)
}

fn respond(path: &str, plain: &'static [u8], headers: &HeaderMap) -> impl IntoResponse + use<> {
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let packed = [("br", "br"), ("gzip", "gz")]
        .into_iter()
        .filter(|(coding, _)| accepted.split(',').any(|offer| offer.trim() == *coding))
        .find_map(|(coding, ending)| Some((coding, file(&format!("{path}.{ending}"))?)));
    // The script and the wasm must come from one build, so neither is taken from a cache unasked.
    let always = [(CONTENT_TYPE, media_type(path)), (CACHE_CONTROL, "no-cache"), (VARY, "accept-encoding")];
    let coding = AppendHeaders(packed.map(|(coding, _)| (CONTENT_ENCODING, coding)));
    (always, coding, packed.map_or(plain, |(_, bytes)| bytes))
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
