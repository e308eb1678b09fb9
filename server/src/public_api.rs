//! The routes that every server has, and that take no token.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::{Map, Value};

/// Its state is the OpenAPI description, as JSON.
pub(crate) fn routes() -> ApiRouter<Bytes> {
    let health = get_with(async || "ok\n", |route| route.summary("Whether the server runs."));
    let description = get_with(
        async |State(json): State<Bytes>| ([(CONTENT_TYPE, "application/json")], json).into_response(),
        |route| route.summary("This description.").response::<200, Json<Map<String, Value>>>(),
    );
    ApiRouter::new().api_route("/healthz", health).api_route("/api/v1/openapi.json", description)
}
