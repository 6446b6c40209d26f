//! The Firebase web SDK, from the CDN builds in its npm package.
//!
//! Each file of a version has one URL, and every other name for it re-exports that. Two copies of `firebase-app.js`
//! would not see each other's services.

mod download;
mod version;

use std::path::{Path, PathBuf};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;

use self::download::Downloads;
use self::version::Version;
use super::origin::Origin;
use super::script::localize_sdk_urls;
use super::{App, plain_text};

/// Under `/__firebowl/`, followed by `VERSION/FILE`.
pub(super) const TARGET: &str = "www.gstatic.com/firebasejs/";
/// In place of a version, followed by what comes after `firebase/` in a bare import.
pub(super) const INSTALLED: &str = "installed";

pub(super) struct Sdk {
    /// `node_modules` is looked for in these and above them.
    search_from: Vec<PathBuf>,
    downloads: Downloads,
}

struct Package {
    version: Version,
    folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(
        "The page imports firebase/{0}, but the firebase package is not installed. Run `npm install firebase` in the project's folder, then reload."
    )]
    NotInstalled(String),
    #[error(
        "The page asks for Firebase SDK {version}, which is not installed and could not be fetched ({cause}). Run `npm install firebase@{version}` in the project's folder, then reload."
    )]
    Unavailable { version: Version, cause: String },
    #[error("Firebase SDK {version} has no file {file}.")]
    NoSuchFile { version: Version, file: String },
    #[error("{0} is not a file of the Firebase SDK. Its URLs end like 12.0.0/firebase-app.js.")]
    BadPath(String),
}

pub(super) async fn respond(app: &App, path: &str, request: Request, origin: &Origin) -> Response {
    let source = match path.split_once('/') {
        Some((INSTALLED, entry)) => bare_import(&app.sdk, entry, origin).await,
        Some((version, file)) if let Some(version) = Version::parse(version) => {
            versioned_file(app, version, file, origin).await
        }
        _ => Err(Error::BadPath(path.to_owned())),
    };
    match source {
        Ok(source) => app.send_script(source, &request, origin),
        Err(error) => {
            // Developer tools ask for source maps by themselves.
            if !path.ends_with(".map") {
                app.bridge.report_problem(&error.to_string());
            }
            plain_text(StatusCode::NOT_FOUND, &error.to_string())
        }
    }
}

async fn bare_import(sdk: &Sdk, entry: &str, origin: &Origin) -> Result<Vec<u8>, Error> {
    let package = sdk.installed().await.ok_or_else(|| Error::NotInstalled(entry.to_owned()))?;
    let (file, app_entry) = match entry.strip_prefix("compat/") {
        Some(service) => (format!("firebase-{service}-compat.js"), "compat/app"),
        None => (format!("firebase-{}.js", entry.replace('/', "-")), "app"),
    };
    let source = package.read(&file, origin).await?;
    if package.is_module(&file) {
        return Ok(package.re_export(&file, origin));
    }

    // The other builds are UMD. They must see no module system, and find the global object as `this`.
    let import =
        if entry == app_entry { String::new() } else { format!("import \"{}{app_entry}\";", origin.package_url()) };
    let head = format!("{import}(function (exports, module, define) {{");
    Ok([head.as_bytes(), &source, b"\n}).call(globalThis);\nexport default globalThis.firebase;\n"].concat())
}

async fn versioned_file(app: &App, version: Version, file: &str, origin: &Origin) -> Result<Vec<u8>, Error> {
    if !is_sdk_file(file) {
        return Err(Error::NoSuchFile { version, file: file.to_owned() });
    }
    let installed = app.sdk.installed().await;
    if let Some(package) = installed.as_ref().filter(|package| package.version == version) {
        return package.read(file, origin).await;
    }
    let cause = match app.sdk.downloads.folder_of(&version).await {
        Ok(folder) => return Package { version, folder }.read(file, origin).await,
        Err(cause) => cause,
    };

    // Offline, the installed version is better than a blank page, if it has a build of the same kind.
    let Some(package) = installed.filter(|package| package.version.is_modular() || !version.is_modular()) else {
        return Err(Error::Unavailable { version, cause });
    };
    let file = match file.strip_suffix(".js") {
        Some(stem) if package.version.is_modular() && !version.is_modular() => format!("{stem}-compat.js"),
        _ => file.to_owned(),
    };
    let source = package.read(&file, origin).await?;
    let stand_in = &package.version;
    app.bridge.report_problem(&format!("{} Until then it gets {stand_in}.", Error::Unavailable { version, cause }));
    Ok(if package.is_module(&file) { package.re_export(&file, origin) } else { source })
}

/// Whether a name is that of a CDN build or its source map. Such a name cannot leave its folder.
fn is_sdk_file(name: &str) -> bool {
    let stem = name.strip_suffix(".map").unwrap_or(name).strip_suffix(".js");
    stem.is_some_and(|stem| {
        stem.starts_with("firebase") && stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
    })
}

impl Sdk {
    pub(super) fn new(root: PathBuf, public: Option<PathBuf>, cache: &Path) -> Self {
        let downloads = Downloads::new(cache, root.clone());
        Self { search_from: public.into_iter().chain([root]).collect(), downloads }
    }

    /// Looked for on each request, so that an `npm install` needs no restart.
    async fn installed(&self) -> Option<Package> {
        #[derive(Deserialize)]
        struct Manifest {
            version: String,
        }

        for parent in self.search_from.iter().flat_map(|start| start.ancestors()) {
            let folder = parent.join("node_modules").join("firebase");
            if let Ok(manifest) = tokio::fs::read(folder.join("package.json")).await {
                let manifest: Manifest = serde_json::from_slice(&manifest).ok()?;
                return Some(Package { version: Version::parse(&manifest.version)?, folder });
            }
        }
        None
    }
}

impl Package {
    async fn read(&self, file: &str, origin: &Origin) -> Result<Vec<u8>, Error> {
        let source = if is_sdk_file(file) { tokio::fs::read(self.folder.join(file)).await.ok() } else { None };
        let source =
            source.ok_or_else(|| Error::NoSuchFile { version: self.version.clone(), file: file.to_owned() })?;
        Ok(localize_sdk_urls(&source, origin))
    }

    fn is_module(&self, file: &str) -> bool {
        self.version.is_modular() && !file.contains("-compat.") && file.ends_with(".js")
    }

    fn re_export(&self, file: &str, origin: &Origin) -> Vec<u8> {
        format!("export * from \"{}{}/{file}\";\n", origin.sdk_url(), self.version).into_bytes()
    }
}
