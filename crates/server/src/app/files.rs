//! The files of `hosting.public`.

use std::path::{Path, PathBuf};

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use firebowl_project::Hosting;
use percent_encoding::percent_decode_str;
use tower::ServiceExt;
use tower_http::services::ServeFile;

use super::glob::Glob;
use super::origin::Origin;
use super::{App, html, plain_text, script, storage};

const INDEX: &str = "index.html";

pub(super) struct Site {
    public: PathBuf,
    ignore: Vec<Glob>,
    rewrites: Vec<(Glob, String)>,
    /// Nothing is served while there is one: it may have been meant to hide a file.
    broken_glob: Option<String>,
}

enum Lookup {
    File(PathBuf, StatusCode),
    /// A folder with an index, asked for without the slash that its relative links need.
    NeedsSlash,
    Missing,
}

pub(super) async fn respond(app: &App, request: Request, origin: &Origin) -> Response {
    let Some(site) = &app.site else {
        let advice = "This project has no web app to serve. Name its folder as hosting.public in firebase.json.";
        return plain_text(StatusCode::NOT_FOUND, advice);
    };
    if let Some(glob) = &site.broken_glob {
        let message =
            format!("The glob {glob:?} in the hosting section of firebase.json is not valid. Mend it and restart.");
        return plain_text(StatusCode::INTERNAL_SERVER_ERROR, &message);
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response();
    }

    let path = request.uri().path();
    match site.look_up(path).await {
        Lookup::File(file, status) => {
            let mut response = send_file(app, &file, request, origin).await.unwrap_or_else(|error| {
                plain_text(StatusCode::INTERNAL_SERVER_ERROR, &format!("Could not serve {}: {error}", file.display()))
            });
            if response.status() == StatusCode::OK {
                *response.status_mut() = status;
            }
            response
        }
        Lookup::NeedsSlash => {
            let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
            // Two leading slashes would name another host.
            let location = format!("/{}/{query}", path.trim_start_matches('/'));
            (StatusCode::MOVED_PERMANENTLY, [(header::LOCATION, location)]).into_response()
        }
        Lookup::Missing if !site.public.is_dir() => {
            let message = format!("The folder {} does not exist. Build the app, then reload.", site.public.display());
            plain_text(StatusCode::NOT_FOUND, &message)
        }
        Lookup::Missing => plain_text(StatusCode::NOT_FOUND, &format!("No file or rewrite matches {path}.")),
    }
}

async fn send_file(app: &App, file: &Path, request: Request, origin: &Origin) -> std::io::Result<Response> {
    let media_type = mime_guess::from_path(file).first_or_octet_stream();
    Ok(match media_type.essence_str() {
        kind @ ("text/html" | "application/xhtml+xml") => {
            let mut page = html::decode(&tokio::fs::read(file).await?);
            // A fragment that the app fetches to insert stays as it is. A service worker may fetch a whole page.
            if is_navigation(request.headers()) || html::is_document(&page) {
                app.bridge.forget_problem();
                page = html::inject(&page, origin).map_err(std::io::Error::other)?;
            }
            ([(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], page).into_response()
        }
        "text/javascript" | "application/javascript" => {
            let source = script::localize_sdk_urls(&tokio::fs::read(file).await?, origin);
            app.send_script(source, &request, origin)
        }
        "text/css" => {
            let css = storage::localize_files(&tokio::fs::read(file).await?, origin);
            ([(header::CONTENT_TYPE, "text/css; charset=utf-8")], css).into_response()
        }
        kind => {
            let is_text = media_type.type_() == mime_guess::mime::TEXT;
            let media_type =
                is_text.then(|| format!("{kind}; charset=utf-8").parse().ok()).flatten().unwrap_or(media_type);
            ServeFile::new_with_mime(file, &media_type)
                .oneshot(request)
                .await
                .map(|reply| reply.map(Body::new))
                .into_response()
        }
    })
}

fn is_navigation(headers: &HeaderMap) -> bool {
    let mode = headers.get("sec-fetch-mode");
    mode.is_none_or(|mode| mode == "navigate")
        || headers
            .get(header::ACCEPT)
            .is_some_and(|accept| accept.as_bytes().starts_with(b"text/html,application/xhtml"))
}

impl Site {
    pub(super) fn new(hosting: Hosting) -> Self {
        let mut broken_glob = None;
        let mut parse = |source: &String| {
            let glob = Glob::new(source);
            if glob.is_none() {
                broken_glob = Some(source.clone());
            }
            glob
        };
        let ignore = hosting.ignore.iter().filter_map(&mut parse).collect();
        let rewrites = hosting
            .rewrites
            .into_iter()
            .filter_map(|rewrite| Some((parse(&rewrite.source)?, rewrite.destination)))
            .collect();
        Self { public: hosting.public, ignore, rewrites, broken_glob }
    }

    /// Production's order: the file, the folder's index, the first rewrite that matches, `404.html`.
    async fn look_up(&self, path: &str) -> Lookup {
        let names = split(&percent_decode_str(path).decode_utf8_lossy());
        if !path.ends_with('/')
            && let Some(file) = self.file(&names).await
        {
            return Lookup::File(file, StatusCode::OK);
        }
        if let Some(index) = self.index(&names).await {
            return if path.ends_with('/') { Lookup::File(index, StatusCode::OK) } else { Lookup::NeedsSlash };
        }
        if let Some((_, destination)) = self.rewrites.iter().find(|(source, _)| source.matches(&names)) {
            let names = split(destination.split('?').next().unwrap_or_default());
            if let Some(file) = self.file(&names).await.or(self.index(&names).await) {
                return Lookup::File(file, StatusCode::OK);
            }
        }
        self.file(&["404.html".to_owned()])
            .await
            .map_or(Lookup::Missing, |file| Lookup::File(file, StatusCode::NOT_FOUND))
    }

    async fn index(&self, folder: &[String]) -> Option<PathBuf> {
        self.file(&[folder, &[INDEX.to_owned()]].concat()).await
    }

    /// The file with these names, if it may be served. Links and other spellings get no further than the real path.
    async fn file(&self, names: &[String]) -> Option<PathBuf> {
        let special: &[char] = if cfg!(windows) { &['\\', '\0', ':'] } else { &['\\', '\0'] };
        if names.iter().any(|name| name.contains(special)) {
            return None;
        }
        let file = self.public.join(names.join("/"));
        let public = tokio::fs::canonicalize(&self.public).await.ok()?;
        let real = tokio::fs::canonicalize(&file).await.ok()?;
        let real_names: Vec<_> =
            real.strip_prefix(&public).ok()?.iter().map(|name| name.to_string_lossy().into_owned()).collect();
        let is_file = tokio::fs::metadata(&real).await.ok()?.is_file();
        (is_file && !self.is_hidden(names) && !self.is_hidden(&real_names)).then_some(file)
    }

    /// A name hides all that is below it. `.well-known` is the one dot folder that is meant to be public.
    fn is_hidden(&self, names: &[String]) -> bool {
        names.iter().enumerate().filter(|(_, name)| *name != ".well-known").any(|(depth, name)| {
            name.starts_with('.')
                || self.ignore.iter().any(|glob| names.get(..=depth).is_some_and(|path| glob.matches(path)))
        })
    }
}

fn split(path: &str) -> Vec<String> {
    path.split('/').filter(|name| !matches!(*name, "" | ".")).map(str::to_owned).collect()
}
