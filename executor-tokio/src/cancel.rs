use std::any::Any;
use std::sync::Arc;

use offload_core::integration::{CancelListener, cancel_listener};
use tokio_util::sync::CancellationToken;

struct Token(CancellationToken);

impl CancelListener for Token {
    fn cancelled(&self) {
        self.0.cancel();
    }
}

/// A token that fires when the running task is cancelled, times out or is cut off by a shutdown.
/// Outside a task it never fires.
///
/// Use it to pass the stop on to work that the body has started elsewhere. An async body that has
/// asked for the token is polled once more after it fires, and then dropped.
pub fn cancellation_token() -> CancellationToken {
    let fresh: Arc<dyn CancelListener> = Arc::new(Token(CancellationToken::new()));
    let listener = cancel_listener(&fresh);
    let token = listener
        .as_deref()
        .and_then(|listener| (listener as &dyn Any).downcast_ref::<Token>());
    token.map(|token| token.0.child_token()).unwrap_or_default()
}
