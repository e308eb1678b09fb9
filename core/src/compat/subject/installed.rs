//! An environment, an image or a prefix, as the installed packages that have or need GPU code.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use words::pattern;

use super::group::Arrangement;
use super::{Owner, Subject, platform, runtime};
use crate::file_path::FilePath;
use crate::limits::GPU_PACKAGES;
use crate::problem::Problem;

pub(crate) struct InstalledPackage<'a> {
    pub(crate) owner: Owner,
    /// Its own files, and all that they link.
    pub(crate) subject: Subject<'a>,
}

impl<'a> Subject<'a> {
    /// There are none unless an installer's record lists a file that bears on the GPU. They and the whole are left with
    /// the same releases to be judged by.
    pub(crate) fn installed_packages(&mut self) -> Vec<InstalledPackage<'a>> {
        if self.owners.is_empty() {
            return Vec::new();
        }
        let files = self.files_that_matter();
        if files.iter().all(|file| self.owners.of_file(file).is_none()) {
            return Vec::new();
        }
        let (mut by_owner, top) = (IndexMap::<Owner, HashSet<&'a FilePath>>::new(), self.inventory.holding_folder());
        for file in files {
            let owner = self.owners.of_file(file).cloned().unwrap_or_else(|| app_of(file, &top));
            by_owner.entry(owner).or_default().insert(file);
        }
        if by_owner.len() > GPU_PACKAGES {
            return Vec::new();
        }
        by_owner.sort_by_cached_key(|owner, _| owner.name.to_lowercase());
        let is_shared = self.has_runtime_for_all();
        let package =
            |(owner, files): (Owner, _)| InstalledPackage { subject: self.part(&owner.name, &files, is_shared), owner };
        let mut packages: Vec<_> = by_owner.into_iter().map(package).filter(InstalledPackage::is_worth_a_row).collect();
        if let Some(soname) = commonest_hip(&packages) {
            self.hip_soname = Some(soname);
            self.builds.retain(|build| build.hip_soname() == soname);
        }
        for InstalledPackage { subject, .. } in &mut packages {
            (subject.hip_soname, subject.builds) = (self.hip_soname, self.builds.clone());
        }
        packages
    }

    /// A runtime is private to a package that has GPU code too, as PyTorch's is. Any other is the environment's.
    fn has_runtime_for_all(&self) -> bool {
        let with_code = self.groups.iter().flat_map(|group| &group.files);
        let with_code: HashSet<&Owner> = with_code.filter_map(|file| self.owners.of_file(file)).collect();
        let is_for_all = |file: &FilePath| self.owners.of_file(file).is_none_or(|owner| !with_code.contains(owner));
        runtime::release_among(self.inventory, is_for_all).is_some()
    }

    fn files_that_matter(&self) -> Vec<&'a FilePath> {
        let with_code = self.groups.iter().flat_map(|group| &group.files).copied();
        let outside = self.linking.outside.iter().flat_map(|need| &need.files);
        let unlinkable = self.linking.problems.iter().flat_map(|problem| &problem.files);
        let others = outside.chain(unlinkable).chain(&self.cuda_files).copied();
        let unread = self.problems.iter().map(|&problem| &problem.path);
        self.linking.with_dependants(with_code).into_iter().chain(others).chain(unread).collect()
    }

    fn part(&self, name: &str, own: &HashSet<&'a FilePath>, is_runtime_shared: bool) -> Self {
        let (files, mut arrangement) = (self.linking.with_dependencies(own), Arrangement::default());
        for group in self.groups.iter().filter(|group| group.files.iter().any(|file| files.contains(file))) {
            arrangement.copy(group, &self.group_shapes[group.group_shape]);
        }
        let linking = self.linking.among(&files, &arrangement.groups);
        // What could not be read of an archive may have been any of its files.
        let archives: HashSet<FilePath> = own.iter().flat_map(|file| file.packages()).collect();
        let is_ours = |problem: &&Problem| files.contains(&problem.path) || archives.contains(&problem.path);
        // One that links no part of ROCm opens whichever runtime is there.
        let around_it = || self.shipped_release.clone().filter(|_| is_runtime_shared || linking.outside.is_empty());
        Self {
            problems: self.problems.iter().copied().filter(is_ours).collect(),
            owners: self.owners.clone(),
            cuda_files: self.cuda_files.iter().copied().filter(|file| own.contains(file)).collect(),
            shipped_release: runtime::release_among(self.inventory, |file| files.contains(file)).or_else(around_it),
            shipped_rocr: platform::shipped_rocr(self.inventory, |file| files.contains(file)),
            ..Self::arranged(name.to_owned(), self.inventory, arrangement, linking)
        }
    }
}

impl InstalledPackage<'_> {
    /// NVIDIA's own libraries do no harm. What matters is a package that uses them.
    fn is_worth_a_row(&self) -> bool {
        let Subject { groups, linking, problems, .. } = &self.subject;
        let of_toolkit = pattern!(
            r"(?x)^(?:libnvidia- | (?:nvidia-|lib)?
                (?:cuda(?:rt|toolkit|-(?:runtime|cudart|nvrtc|nvcc|nvvm|nvtx|cupti|compat|driver|bindings|python))
                | cu(?:blas|dnn|fft|file|inj|pti|rand|solver|sparse|tensor) | nccl | npp | nv(?:blas|fatbin|jitlink|jpeg|rtc|shmem|tx|vm)))"
        );
        let is_nvidias = of_toolkit.is_match(&self.owner.name);
        !(is_nvidias && groups.is_empty() && linking.outside.is_empty() && problems.is_empty())
    }
}

/// Stands in for the owner of a file that no record lists: its folder in /opt or site-packages, or else the one
/// that it lies in.
fn app_of(file: &FilePath, top: &FilePath) -> Owner {
    let (path, folder) = (file.below(top).with_slashes(), file.parent());
    let app = pattern!(r"^(?:.*/(?:site|dist)-packages|(?:.*?/)?opt)/([^/]+)").captures(&path);
    let name = app.map_or_else(|| folder.below(top).last_names(2).to_owned(), |found| found[1].to_owned());
    let name = if name.is_empty() { file.file_name().to_owned() } else { name };
    Owner { prefix: name.clone(), name, version: None }
}

/// Those that bring no runtime all meet the same one. With no release given, it is the one that suits most of them.
/// A package with a build for each release has no vote.
fn commonest_hip(packages: &[InstalledPackage<'_>]) -> Option<u32> {
    let mut votes = BTreeMap::<u32, usize>::new();
    let subjects = packages
        .iter()
        .map(|package| &package.subject)
        .filter(|it| it.shipped_release.is_none() && it.builds.is_empty());
    subjects.filter_map(|subject| subject.hip_soname).for_each(|soname| *votes.entry(soname).or_default() += 1);
    votes.into_iter().max_by_key(|&(_, votes)| votes).map(|(soname, _)| soname)
}
