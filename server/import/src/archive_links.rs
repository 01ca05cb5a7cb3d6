//! The links in a zip or tar archive. None is followed on disk: its target is another member, or is missing.

use crate::folders::Link;
use foldhash::HashMap;
use std::collections::BTreeSet;

/// A longer chain is taken for a loop.
const MAX_CHAIN: usize = 40;

#[derive(Default)]
pub struct ArchiveLinks {
    files: BTreeSet<String>,
    /// Each link's name, its target as written, and the path within the archive that this stands for.
    links: Vec<(String, String, Option<String>)>,
}

/// `None` if the path leads out of the archive.
fn normalised(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

impl ArchiveLinks {
    pub fn add_file(&mut self, name: &str) {
        self.files.extend(normalised(name));
    }

    pub fn add_hard_link(&mut self, name: String, target: String) {
        let path = normalised(&target);
        self.links.push((name, target, path));
    }

    pub fn add_symbolic_link(&mut self, name: String, target: String) {
        let is_absolute = target.starts_with('/');
        let path = if is_absolute { None } else { normalised(&format!("{name}/../{target}")) };
        self.links.push((name, target, path));
    }

    fn holds(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let first_inside = self.files.range(folder.clone()..).next();
        self.files.contains(path) || first_inside.is_some_and(|file| file.starts_with(&folder))
    }

    /// Each link's name, and what it leads to.
    pub fn resolve(&self) -> Vec<(&str, Link)> {
        let next: HashMap<_, _> = self
            .links
            .iter()
            .filter_map(|(name, _, path)| Some((normalised(name)?, path.as_ref()?)))
            .collect();
        let mut resolved = Vec::new();
        for (name, target, path) in &self.links {
            let chain = std::iter::successors(path.as_ref(), |path| next.get(*path).copied());
            let link = match chain.take(MAX_CHAIN).find(|path| self.holds(path)) {
                Some(original) => Link::Duplicate(original.into()),
                None => Link::Broken(target.into()),
            };
            resolved.push((name.as_str(), link));
        }
        resolved
    }
}
