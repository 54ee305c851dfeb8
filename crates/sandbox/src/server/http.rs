//! Who is let in, and the plain HTTP pages.

use std::convert::Infallible;
use std::sync::Arc;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::socket;
use crate::TreeStyle;
use crate::engine::Shared;
use crate::preview::{self, Document};

const TEXT: &str = "text/plain; charset=utf-8";
const FETCH_SITE: &str = "sec-fetch-site";
const MAX_ACTION_BYTES: usize = 1 << 20;

type Request = hyper::Request<Incoming>;
type Response = hyper::Response<Full<Bytes>>;

pub(super) async fn serve(stream: TcpStream, port: u16, shared: Arc<Shared>) {
    // Neither failure concerns anyone but this peer.
    let _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(|request| async {
        Ok::<_, Infallible>(match refusal(&request, port) {
            Some(refusal) => refusal,
            None => route(request, &shared).await,
        })
    });
    let connection = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    let _ = connection.with_upgrades().await;
}

fn refusal(request: &Request, port: u16) -> Option<Response> {
    let (headers, host) = (request.headers(), format!("localhost:{port}"));
    if headers.get(header::HOST).is_none_or(|given| *given != host) {
        return Some(respond(StatusCode::BAD_REQUEST, TEXT, format!("Invalid Hostname: use {host}\n")));
    }
    let is_foreign = headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}"))
        || headers.get(FETCH_SITE).is_some_and(|site| site != "same-origin" && site != "none")
            && !opens_the_page(request);
    is_foreign.then(|| respond(StatusCode::FORBIDDEN, TEXT, "Requests from other web origins are refused.\n"))
}

/// Following a link shows the other site nothing, and changes nothing.
fn opens_the_page(request: &Request) -> bool {
    let says = |name: &str, value: &str| request.headers().get(name).is_some_and(|given| given == value);
    request.method() == Method::GET
        && request.uri().path() == "/"
        && says("sec-fetch-mode", "navigate")
        && says("sec-fetch-dest", "document")
}

/// An old browser that loads an image sends neither an origin nor a fetch site, but it does give its name.
fn is_from_browser(request: &Request) -> bool {
    let headers = request.headers();
    let is_named = headers.get(header::USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(b"Mozilla/"));
    headers.contains_key(header::ORIGIN)
        || headers.contains_key(FETCH_SITE)
        || is_named && request.method() != Method::POST
}

async fn route(request: Request, shared: &Arc<Shared>) -> Response {
    match request.uri().path() {
        "/" if request.headers().contains_key(header::UPGRADE) => upgrade(request, shared.clone()),
        "/tree" => {
            let style =
                if request.uri().query() == Some("detailed") { TreeStyle::DETAILED } else { TreeStyle::OUTLINE };
            respond(StatusCode::OK, TEXT, shared.lock().world.tree(style))
        }
        "/act" => act(request, shared.clone()).await,
        "/stats" => stats(shared),
        "/drop" | "/reload" if is_from_browser(&request) => {
            respond(StatusCode::FORBIDDEN, TEXT, "A browser cannot do this. Use a tool such as curl.\n")
        }
        "/drop" => {
            shared.drop_connections();
            stats(shared)
        }
        "/reload" => {
            shared.reload();
            stats(shared)
        }
        path => match preview::document(path, request.uri().query().unwrap_or_default(), shared.clone()).await {
            Some(document) => show(document),
            None => respond(StatusCode::NOT_FOUND, TEXT, "The pages are /, /tree, /stats, /drop and /reload.\n"),
        },
    }
}

/// Any origin that got this far is our own. A link or an image has none, and cannot post.
async fn act(request: Request, shared: Arc<Shared>) -> Response {
    if request.method() != Method::POST || !request.headers().contains_key(header::ORIGIN) {
        return respond(StatusCode::FORBIDDEN, TEXT, "Only the preview page can act in the world.\n");
    }
    let body = Limited::new(request.into_body(), MAX_ACTION_BYTES).collect().await.map_err(|error| error.to_string());
    let action = body.and_then(|body| serde_json::from_slice(&body.to_bytes()).map_err(|error| error.to_string()));
    match action {
        Ok(action) => match tokio::task::spawn_blocking(move || preview::act(&shared, action)).await {
            Ok(outcome) => respond(StatusCode::OK, "application/json", outcome.to_string()),
            Err(error) => respond(StatusCode::INTERNAL_SERVER_ERROR, TEXT, format!("{error}\n")),
        },
        Err(cause) => respond(StatusCode::BAD_REQUEST, TEXT, format!("This is no action: {cause}.\n")),
    }
}

fn show(document: Document) -> Response {
    let mut response = respond(StatusCode::OK, document.content_type, document.body);
    let policy = document.policy.and_then(|policy| HeaderValue::try_from(policy).ok());
    response.headers_mut().extend(policy.map(|policy| (header::CONTENT_SECURITY_POLICY, policy)));
    response
}

fn upgrade(request: Request, shared: Arc<Shared>) -> Response {
    let response = match create_response_with_body(&request, Full::default) {
        Ok(response) => response,
        Err(error) => return respond(StatusCode::BAD_REQUEST, TEXT, format!("{error}\n")),
    };
    // From here on the client may think itself connected, so a cut must reach it.
    let connection = socket::Connection::open(shared);
    tokio::spawn(async move {
        if let Ok(upgraded) = hyper::upgrade::on(request).await
            && let Ok(parts) = upgraded.downcast::<TokioIo<TcpStream>>()
        {
            connection.run(parts.io.into_inner(), parts.read_buf.into()).await;
        }
    });
    response
}

fn stats(shared: &Shared) -> Response {
    let engine = shared.lock();
    let counts = &engine.counts;
    let totals = [
        ("connections", counts.connections),
        ("messages", counts.messages),
        ("writes", counts.writes),
        ("imports", counts.imports),
        ("failed", counts.failed),
        ("textBytes", counts.text_bytes),
        ("payloadBytes", counts.payload_bytes),
    ];
    let mut all = counts.requests.clone();
    all.extend(totals.map(|(name, count)| (name.to_owned(), count)));
    respond(StatusCode::OK, "application/json", json!({ "counts": all, "violations": engine.refusals.all }).to_string())
}

fn respond(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
