//! The live page: one constant document, which asks the JSON endpoints for all that it shows.

use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse};

const PAGE: &str = concat!(
    include_str!("page.html"),
    "<style>\n",
    include_str!("page.css"),
    "</style>\n<script type=\"module\">\n",
    include_str!("format.js"),
    include_str!("chart.js"),
    include_str!("card.js"),
    include_str!("poll.js"),
    "</script>\n",
);

/// The browser refuses any request to another origin, and any text that a script passes as markup.
const POLICY: &str = "default-src 'none'; connect-src 'self'; img-src data:; \
    style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'";

pub(crate) async fn serve() -> impl IntoResponse {
    ([(CONTENT_SECURITY_POLICY, POLICY)], Html(PAGE))
}
