//! Which images a folder holds and what their layers are, by the JSON of `docker save`, of an OCI layout, or of
//! skopeo's `dir:` form.

use std::collections::HashSet;

use serde::Deserialize;

use crate::problem::{Fault, Result};

/// An image has one of these in its top folder.
pub(super) const DOCKER_MANIFEST: &str = "manifest.json";
pub(super) const OCI_MARKER: &str = "oci-layout";
const OCI_INDEX: &str = "index.json";

pub(super) struct ContainerImage {
    /// What tells it from the others in the folder.
    pub(super) name: String,
    /// Paths from the top folder, the lowest layer first.
    pub(super) layers: Vec<String>,
}

#[derive(Default)]
pub(super) struct ImageLayout {
    pub(super) images: Vec<ContainerImage>,
    /// The files that only describe the images.
    pub(super) descriptions: Vec<String>,
    /// Blobs that are files in their own right, such as a wheel that was pushed to a registry.
    pub(super) artifacts: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DockerImage {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

/// An index has manifests, and an image's manifest has layers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    schema_version: u32,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    #[serde(default)]
    media_type: String,
    digest: String,
    annotations: Option<Annotations>,
    platform: Option<Platform>,
}

#[derive(Deserialize)]
struct Annotations {
    #[serde(rename = "io.containerd.image.name")]
    full_name: Option<String>,
    #[serde(rename = "org.opencontainers.image.ref.name")]
    name: Option<String>,
}

#[derive(Deserialize)]
struct Platform {
    architecture: String,
}

/// Whether a file that begins so is worth keeping until it is known to be a manifest.
pub(super) fn could_be_one(head: &[u8]) -> bool {
    let keys =
        ["\"imageLayoutVersion\"", "\"schemaVersion\"", "\"manifests\"", "\"layers\"", "\"Layers\"", "\"RepoTags\""];
    matches!(head.trim_ascii_start(), [b'{' | b'[', ..])
        && keys.iter().any(|key| memchr::memmem::find(head, key.as_bytes()).is_some())
}

impl ImageLayout {
    /// `text` gives a file by its path from the top folder. `None` if the folder is no image.
    pub(super) fn read<'t>(text: impl Fn(&str) -> Option<&'t str>) -> Result<Option<Self>> {
        let top = text(DOCKER_MANIFEST).unwrap_or_default();
        let manifest = |text: &str| serde_json::from_str(text).ok().filter(|read: &Manifest| read.schema_version == 2);
        // Newer Dockers write both forms, and their own lists just the images that were saved.
        let mut layout = if let Some(images) = serde_json::from_str(top).ok().filter(|all: &Vec<_>| !all.is_empty()) {
            Self::of_docker(images)
        } else if text(OCI_MARKER).is_some() {
            Self::of_oci(|path| manifest(text(path)?))?
        } else if let Some(manifest) = manifest(top).filter(|_| text("version").is_some()) {
            let mut layout = Self { descriptions: vec!["version".to_owned()], ..Self::default() };
            layout.add(String::new(), manifest, |digest| hash(digest).to_owned());
            layout
        } else {
            return Ok(None);
        };
        layout.descriptions.extend([DOCKER_MANIFEST, OCI_MARKER, OCI_INDEX, "repositories"].map(str::to_owned));
        Ok(Some(layout))
    }

    fn of_docker(images: Vec<DockerImage>) -> Self {
        let mut layout = Self::default();
        for DockerImage { config, repo_tags, layers } in images {
            let id = config.rsplit('/').next().unwrap_or_default().chars().take(12).collect();
            layout.images.push(ContainerImage { name: repo_tags.into_iter().flatten().next().unwrap_or(id), layers });
            layout.descriptions.push(config);
        }
        layout
    }

    fn of_oci(manifest: impl Fn(&str) -> Option<Manifest>) -> Result<Self> {
        let blob = |digest: &str| format!("blobs/{}", digest.replace(':', "/"));
        let missing = |what: &str| Fault::damaged(0, format!("the image's {what} is missing or corrupt"));
        let index = manifest(OCI_INDEX).ok_or_else(|| missing(OCI_INDEX))?;
        let (mut layout, mut seen) = (Self::default(), HashSet::new());
        for listed in index.manifests.unwrap_or_default() {
            let (name, digest) = (listed.name(), listed.digest.clone());
            let (mut waiting, mut is_here) = (vec![listed], false);
            while let Some(descriptor) = waiting.pop() {
                if seen.contains(&descriptor.digest) {
                    is_here = true;
                    continue;
                }
                // An index may list platforms that were never pulled.
                let Some(mut found) = manifest(&blob(&descriptor.digest)) else { continue };
                seen.insert(descriptor.digest);
                waiting.extend(found.manifests.take().into_iter().flatten().rev());
                is_here |= found.layers.is_some();
                let platform = descriptor.platform.map(|platform| format!(" {}", platform.architecture));
                layout.add(name.clone() + &platform.unwrap_or_default(), found, blob);
            }
            if !is_here {
                return Err(missing(&format!("manifest {}", short(&digest))));
            }
        }
        Ok(layout)
    }

    fn add(&mut self, name: String, manifest: Manifest, path_of: impl Fn(&str) -> String) {
        let path = |descriptor: Descriptor| path_of(&descriptor.digest);
        let (layers, others): (Vec<_>, _) = manifest.layers.into_iter().flatten().partition(Descriptor::is_layer);
        // An artifact has a configuration of its own kind, whatever it calls its blobs.
        let is_image = manifest.config.as_ref().is_none_or(|config| config.media_type.contains("image"));
        self.descriptions.extend(manifest.config.map(path));
        self.artifacts.extend(others.into_iter().map(path));
        if !is_image {
            self.artifacts.extend(layers.into_iter().map(path));
        } else if !layers.is_empty() {
            self.images.push(ContainerImage { name, layers: layers.into_iter().map(path).collect() });
        }
    }
}

impl Descriptor {
    fn is_layer(&self) -> bool {
        self.media_type.contains(".image.layer.") || self.media_type.contains(".image.rootfs.")
    }

    fn name(&self) -> String {
        let name = self.annotations.as_ref().and_then(|names| names.full_name.as_ref().or(names.name.as_ref()));
        name.map_or_else(|| short(&self.digest), |name| words::clipped(name, NAME_CHARACTERS))
    }
}

/// As long as a registry lets a name and its tag be.
const NAME_CHARACTERS: usize = 384;

fn hash(digest: &str) -> &str {
    digest.split_once(':').map_or(digest, |(_, hash)| hash)
}

fn short(digest: &str) -> String {
    hash(digest).chars().take(12).collect()
}
