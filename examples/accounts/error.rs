//! How each failure is answered.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

#[derive(Debug)]
pub(crate) enum ApiError {
    NameTaken,
    BadCredentials,
    Overloaded(offload_tokio::Error),
    Internal(anyhow::Error),
}

impl ApiError {
    pub(crate) fn internal(error: impl Into<anyhow::Error>) -> Self {
        Self::Internal(error.into())
    }
}

/// An offloaded `async fn` reports the executor's failure through this.
impl From<offload_tokio::Error> for ApiError {
    fn from(error: offload_tokio::Error) -> Self {
        if error.is_overloaded() {
            Self::Overloaded(error)
        } else {
            Self::internal(error)
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        match self {
            Self::NameTaken => (StatusCode::CONFLICT, "that name is taken").into_response(),
            Self::BadCredentials => {
                (StatusCode::UNAUTHORIZED, "wrong name or password").into_response()
            }
            Self::Overloaded(error) => {
                let retry = [(header::RETRY_AFTER, "1")];
                (StatusCode::SERVICE_UNAVAILABLE, retry, error.to_string()).into_response()
            }
            Self::Internal(error) => {
                tracing::error!("{error:#}");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}
