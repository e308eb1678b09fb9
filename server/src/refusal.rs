//! Errors as the API gives them: a status, and JSON that names the cause.

use axum::Json;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use gfxfit_core::live::{Failure, Versioned};
use serde::{Deserialize, Serialize};

pub(crate) type Pairs = Query<Vec<(String, String)>>;
pub(crate) type Reply<T> = Result<Json<Versioned<T>>, Refusal>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub(crate) error: Failure,
}

impl Refusal {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Failure::new(code, message).into()
    }

    fn status(&self) -> StatusCode {
        match self.error.code.as_str() {
            "bad-request" => StatusCode::BAD_REQUEST,
            "bad-token" => StatusCode::UNAUTHORIZED,
            "wrong-host" | "wrong-origin" | "read-only" => StatusCode::FORBIDDEN,
            "not-found" => StatusCode::NOT_FOUND,
            "wrong-method" => StatusCode::METHOD_NOT_ALLOWED,
            "stalled" => StatusCode::REQUEST_TIMEOUT,
            "too-large" => StatusCode::PAYLOAD_TOO_LARGE,
            "damaged" | "not-gpu-code" => StatusCode::UNPROCESSABLE_ENTITY,
            "busy" => StatusCode::TOO_MANY_REQUESTS,
            "storage" => StatusCode::INSUFFICIENT_STORAGE,
            "internal" => StatusCode::INTERNAL_SERVER_ERROR,
            // The rest are about the host's runtime, driver or launcher.
            _ => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl From<Failure> for Refusal {
    fn from(error: Failure) -> Self {
        Self { error }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, body) = (self.status(), Json(Versioned::new(self)));
        match status {
            StatusCode::UNAUTHORIZED => (status, [(WWW_AUTHENTICATE, "Bearer")], body).into_response(),
            StatusCode::TOO_MANY_REQUESTS => (status, [(RETRY_AFTER, "1")], body).into_response(),
            _ => (status, body).into_response(),
        }
    }
}
