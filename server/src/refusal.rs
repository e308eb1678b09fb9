//! Errors as the API gives them: a status, and JSON that names the cause.

use axum::Json;
use axum::extract::Query;
use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use gfxfit_core::Versioned;
use gfxfit_core::live::Failure;
use serde::{Deserialize, Serialize};

pub(crate) type Pairs = Query<Vec<(String, String)>>;
pub(crate) type Reply<T> = Result<Json<Versioned<T>>, Refusal>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub(crate) error: Failure,
}

impl Refusal {
    pub(crate) fn new(code: FailureCode, message: impl Into<String>) -> Self {
        Failure::new(code, message).into()
    }

    fn status(&self) -> StatusCode {
        use FailureCode::*;
        match self.error.code {
            BadRequest => StatusCode::BAD_REQUEST,
            BadToken => StatusCode::UNAUTHORIZED,
            WrongHost | WrongOrigin | ReadOnly => StatusCode::FORBIDDEN,
            NotFound => StatusCode::NOT_FOUND,
            WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Stalled => StatusCode::REQUEST_TIMEOUT,
            TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Damaged | NotGpuCode => StatusCode::UNPROCESSABLE_ENTITY,
            Busy => StatusCode::TOO_MANY_REQUESTS,
            Storage => StatusCode::INSUFFICIENT_STORAGE,
            Internal => StatusCode::INTERNAL_SERVER_ERROR,
            HostDown | BadReply | HostChanged | LauncherFailed | ChildLost | Cancelled | NoRuntime | NoHip
            | NoDriver | NoPermission | NoGpu | RuntimeFailed | GpuSkipped | GpuHidden | GpuNotAccessible
            | NotInHip | UntestedRelease | UnknownRelease | Other(_) => StatusCode::SERVICE_UNAVAILABLE,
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
