//! Handlers in real servers, called over loopback.

use std::collections::HashMap;
use std::net::SocketAddr;

use offload_tokio::offload;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::executor_name;

async fn body_of(server: SocketAddr, path: &str) -> String {
    let mut stream = TcpStream::connect(server).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    response.split_once("\r\n\r\n").unwrap().1.to_owned()
}

#[tokio::test]
async fn axum_handlers_with_extractors_run_on_the_worker() {
    use axum::extract::{Path, Query, State};
    use axum::http::StatusCode;
    use axum::response::IntoResponse;
    use axum::routing::get;

    #[offload("cpu", map_err = |_| StatusCode::SERVICE_UNAVAILABLE)]
    async fn report(
        State(title): State<&'static str>,
        Path(id): Path<u32>,
        Query(query): Query<HashMap<String, String>>,
    ) -> Result<String, StatusCode> {
        Ok(format!(
            "{title} {id} as {} on {}",
            query["format"],
            executor_name()
        ))
    }
    #[offload(or_panic)]
    async fn health() -> impl IntoResponse {
        (StatusCode::OK, executor_name())
    }

    let app = axum::Router::new()
        .route("/reports/{id}", get(report))
        .route("/health", get(health))
        .with_state("report");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, app).into_future());

    assert_eq!(
        body_of(address, "/reports/7?format=csv").await,
        "report 7 as csv on cpu"
    );
    assert_eq!(body_of(address, "/health").await, "io");
}

#[actix_web::test]
async fn actix_web_handlers_run_on_the_worker() {
    use actix_web::{App, HttpServer, get, web};

    #[get("/above/{id}")]
    #[offload("cpu")]
    async fn above(id: web::Path<u32>, title: web::Data<String>) -> std::io::Result<String> {
        Ok(format!("{} {id} on {}", title.as_str(), executor_name()))
    }
    #[offload]
    #[get("/below/{id}")]
    async fn below(id: web::Path<u32>) -> std::io::Result<String> {
        Ok(format!("{id} on {}", executor_name()))
    }

    let app = || {
        let title = web::Data::new(String::from("report"));
        App::new().app_data(title).service(above).service(below)
    };
    let server = HttpServer::new(app)
        .workers(1)
        .disable_signals()
        .bind("127.0.0.1:0")
        .unwrap();
    let address = server.addrs()[0];
    let server = server.run();
    let control = server.handle();
    actix_web::rt::spawn(server);

    assert_eq!(body_of(address, "/above/7").await, "report 7 on cpu");
    assert_eq!(body_of(address, "/below/8").await, "8 on io");
    control.stop(false).await;
}
