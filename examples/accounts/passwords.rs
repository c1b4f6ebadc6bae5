//! Password hashing. These are `async fn`s, so a call whose client hangs up leaves the queue.

use argon2::password_hash::Error::PasswordInvalid;
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use offload_tokio::offload;

use crate::error::ApiError;

#[offload(executor = "hashing")]
pub(crate) async fn hash(password: &str) -> Result<String, ApiError> {
    let hash = Argon2::default().hash_password(password.as_bytes());
    Ok(hash.map_err(ApiError::internal)?.to_string())
}

#[offload(executor = "hashing")]
pub(crate) async fn verify(password: &str, hash: &str) -> Result<(), ApiError> {
    match Argon2::default().verify_password(password.as_bytes(), hash) {
        Err(PasswordInvalid) => Err(ApiError::BadCredentials),
        result => result.map_err(ApiError::internal),
    }
}
