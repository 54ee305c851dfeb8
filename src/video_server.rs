//! Serves a scene's local video files to this computer, since Resonite can neither import nor open them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom};
use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use http_body_util::StreamBody;
use hyper::body::{Bytes, Frame, Incoming};
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use resobridge_bridge::{ConvertError, PassContext, Phase, ScenePass};
use resobridge_scene::components::{Video, VideoLocation};
use resobridge_scene::{Diagnostic, Editor, SourceFile};
use tokio::net::TcpListener;

/// Nothing else is served, whatever a scene calls a video.
const MEDIA_TYPES: [(&str, &str); 7] = [
    ("mp4", "video/mp4"),
    ("m4v", "video/mp4"),
    ("webm", "video/webm"),
    ("mkv", "video/x-matroska"),
    ("mov", "video/quicktime"),
    ("ogv", "video/ogg"),
    ("avi", "video/x-msvideo"),
];
const CHUNK_BYTES: u64 = 256 << 10;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

type Body = StreamBody<BoxStream<'static, io::Result<Frame<Bytes>>>>;

/// Runs until the runtime ends. Clones share the server.
#[derive(Clone, Debug)]
pub(crate) struct VideoServer {
    port: u16,
    /// Makes addresses that cannot be guessed and say nothing about our folders.
    secret: RandomState,
    /// Each file and its media type, by the path of its URL.
    videos: Arc<Mutex<BTreeMap<String, (SourceFile, &'static str)>>>,
}

impl ScenePass for VideoServer {
    fn name(&self) -> &str {
        "serve-videos"
    }

    fn phase(&self) -> Phase {
        Phase::Last
    }

    /// Gives each of the scene's video files a URL, and stops serving any others.
    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        let mut videos = BTreeMap::new();
        for id in scene.nodes_with::<Video>() {
            let object = scene.path(id);
            for video in scene[id].components_of_mut::<Video>() {
                let VideoLocation::File(file) = video.location.clone() else { continue };
                let finding = match self.address(&file) {
                    Ok((path, media_type)) => {
                        video.location =
                            VideoLocation::Url(format!("http://{}:{}{path}", Ipv4Addr::LOCALHOST, self.port));
                        videos.insert(path, (file, media_type));
                        let message = "only users on this computer can see the video, and only while this command runs; \
                                       any program here that learns its address can read the file";
                        Diagnostic::warning("video-served", message).remedy("for others, put it on a web server")
                    }
                    Err(cause) => Diagnostic::warning("video-unreadable", cause),
                };
                context.report(finding.about(&object));
            }
        }
        *self.videos.lock().unwrap_or_else(PoisonError::into_inner) = videos;
        Ok(())
    }
}

impl VideoServer {
    pub async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let server = Self { port: listener.local_addr()?.port(), secret: RandomState::new(), videos: Arc::default() };
        tokio::spawn(server.clone().accept(listener));
        Ok(server)
    }

    /// The address changes with the content, so that the engine fetches an edited video again.
    fn address(&self, file: &SourceFile) -> Result<(String, &'static str), String> {
        let given = file.path().extension().unwrap_or_default();
        let Some((extension, media_type)) =
            MEDIA_TYPES.into_iter().find(|(known, _)| given.eq_ignore_ascii_case(known))
        else {
            let known = MEDIA_TYPES.map(|(extension, _)| extension).join(", ");
            return Err(format!("only files that end in {known} are served: {}", file.path().display()));
        };
        if !is_video(&file.start().map_err(|error| error.to_string())?) {
            return Err(format!("it is not a video, whatever its name says: {}", file.path().display()));
        }
        let content = file.content_id().map_err(|error| error.to_string())?;
        Ok((format!("/{:016x}.{extension}", self.secret.hash_one(content)), media_type))
    }

    async fn accept(self, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            };
            let server = self.clone();
            let service = hyper::service::service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(server.respond(&request).unwrap_or_else(refusal)))
            });
            tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    fn respond(&self, request: &Request<Incoming>) -> Result<Response<Body>, StatusCode> {
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        }
        let video = self.videos.lock().unwrap_or_else(PoisonError::into_inner).get(request.uri().path()).cloned();
        let (video, media_type) = video.ok_or(StatusCode::NOT_FOUND)?;
        let mut response =
            Response::builder().header(header::CONTENT_TYPE, media_type).header(header::ACCEPT_RANGES, "bytes");
        let mut range = 0..video.size();
        // Players seek by asking for a part.
        if let Some(asked) = request.headers().get(header::RANGE) {
            range = first_range(asked, video.size()).ok_or(StatusCode::RANGE_NOT_SATISFIABLE)?;
            let sent = format!("bytes {}-{}/{}", range.start, range.end - 1, video.size());
            response = response.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, sent);
        }
        let response = response.header(header::CONTENT_LENGTH, range.end - range.start);
        let body = read(&video, range).map_err(|_| StatusCode::NOT_FOUND)?;
        response.body(body).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    }
}

/// By the signatures of MP4 and QuickTime, Matroska and WebM, Ogg, and AVI.
fn is_video(start: &[u8]) -> bool {
    match Vec::from_iter(start.as_chunks::<4>().0)[..] {
        [b"\x1A\x45\xDF\xA3" | b"OggS", ..] | [b"RIFF", _, b"AVI ", ..] => true,
        [_, first_box, ..] => [b"ftyp", b"moov", b"mdat", b"wide"].contains(&first_box),
        _ => false,
    }
}

fn first_range(asked: &header::HeaderValue, size: u64) -> Option<Range<u64>> {
    let ranges = http_range_header::parse_range_header(asked.to_str().ok()?).ok()?.validate(size).ok()?;
    ranges.first().filter(|range| *range.start() < size).map(|range| *range.start()..size.min(range.end() + 1))
}

fn read(video: &SourceFile, range: Range<u64>) -> io::Result<Body> {
    video.check_unchanged().map_err(io::Error::other)?;
    let (video, end) = (video.clone(), range.end);
    let chunks = stream::iter(range.step_by(CHUNK_BYTES as usize)).then(move |start| {
        let video = video.clone();
        async move { tokio::task::spawn_blocking(move || read_chunk(&video, start, end)).await? }
    });
    Ok(StreamBody::new(chunks.boxed()))
}

/// Opens the file each time. On Windows, a paused player would otherwise keep its creator from saving it.
fn read_chunk(video: &SourceFile, start: u64, end: u64) -> io::Result<Frame<Bytes>> {
    let (mut file, mut chunk) = (video.reader()?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(CHUNK_BYTES.min(end - start)).read_to_end(&mut chunk)?;
    // What is there now may not be what was checked.
    video.check_unchanged().map_err(io::Error::other)?;
    Ok(Frame::data(chunk.into()))
}

fn refusal(status: StatusCode) -> Response<Body> {
    let mut response = Response::new(StreamBody::new(stream::empty().boxed()));
    *response.status_mut() = status;
    response
}
