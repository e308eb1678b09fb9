//! Where a host's programs are: its Python environment, and apps in their usual places.

use std::path::{Path, PathBuf};

use gfxfit_live::{Place, PlaceKind};
use serde::Deserialize;

use super::files::{distinct, matching, name, on_path, text};
use super::python;

const UNIT_FOLDERS: [&str; 2] = ["/etc/systemd/system", "/usr/lib/systemd/system"];
/// A base environment also holds the others, and the cache of packages.
const OF_CONDA: [&str; 4] = [if cfg!(windows) { "Lib" } else { "lib" }, "bin", "Library", "conda-meta"];

#[derive(Deserialize)]
struct AppTable {
    app: Vec<App>,
}

#[derive(Deserialize)]
struct App {
    name: String,
    paths: Vec<String>,
    program: Option<String>,
    #[serde(default)]
    beside: Vec<String>,
    service: Option<String>,
}

/// Each with its files and folders. What lies within a `given` path is not judged twice.
pub(crate) fn places(given: &[PathBuf]) -> Vec<(Place, Vec<PathBuf>)> {
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let is_given = |path: &PathBuf| given.iter().any(|given| real(path).starts_with(real(given)));
    let table: AppTable = toml::from_str(include_str!("../../data/apps.toml")).expect("apps.toml is malformed");
    let usual = python::prefixes().into_iter().map(environment).chain(table.app.into_iter().map(App::place));

    let named = |path: &PathBuf| (Place { name: name(&real(path)), ..Place::default() }, vec![path.clone()]);
    let mut places: Vec<_> =
        given.iter().map(named).chain(usual.filter(|(_, paths)| !paths.iter().all(is_given))).collect();
    for (place, paths) in &mut places {
        // An app's kernel files are listed by their folder.
        let listed = |path: &PathBuf| {
            if paths.len() > 1 && path.is_file() { path.parent().unwrap_or(path).to_owned() } else { path.clone() }
        };
        place.paths = paths.iter().map(|path| listed(path).display().to_string()).collect();
        place.paths.dedup();
    }
    places
}

fn environment(prefix: PathBuf) -> (Place, Vec<PathBuf>) {
    let mut paths = python::package_folders(&prefix);
    let name = if python::is_conda(&prefix) {
        paths.retain(|folder| !folder.starts_with(&prefix));
        paths.splice(..0, distinct(OF_CONDA.map(|folder| prefix.join(folder))));
        "the conda environment"
    } else {
        "the Python environment"
    };
    (Place { name: name.to_owned(), kind: PlaceKind::Python, ..Place::default() }, paths)
}

impl App {
    fn place(self) -> (Place, Vec<PathBuf>) {
        let usual = |pattern: &String| match pattern.strip_prefix("~/") {
            Some(below) => dirs::home_dir().map(|home| matching(&home, below)).unwrap_or_default(),
            None => matching(Path::new("/"), pattern),
        };
        let program = self.program.as_deref().and_then(on_path).and_then(|program| dunce::canonicalize(program).ok());
        let folder = program.as_deref().and_then(Path::parent);
        let beside =
            folder.into_iter().flat_map(|folder| self.beside.iter().flat_map(|pattern| matching(folder, pattern)));
        let mut paths = distinct(beside.filter_map(|path| dunce::canonicalize(path).ok()));
        // The copy that would run comes alone.
        if paths.is_empty() {
            paths = distinct(self.paths.iter().flat_map(usual));
        }
        let service_variables = self.service.as_deref().and_then(service_variables);
        let service = self.service.filter(|_| service_variables.is_some());
        let service_variables = service_variables.unwrap_or_default();
        (Place { name: self.name, kind: PlaceKind::App, service, service_variables, ..Place::default() }, paths)
    }
}

/// `None` if there is no such service.
fn service_variables(service: &str) -> Option<Vec<String>> {
    let unit = UNIT_FOLDERS
        .iter()
        .map(|folder| Path::new(folder).join(format!("{service}.service")))
        .find(|it| it.is_file())?;
    let additions = matching(Path::new(UNIT_FOLDERS[0]), &format!("{service}.service.d/*.conf"));
    let texts: Vec<String> = [unit].into_iter().chain(additions).map(text).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
    let sets_variables = |line: &&str| line.starts_with("Environment=") || line.starts_with("UnsetEnvironment=");
    Some(lines.filter(sets_variables).map(str::to_owned).collect())
}
