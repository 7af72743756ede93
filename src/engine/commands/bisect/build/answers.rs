//! What the test has said so far, kept on disk so that a bisection can go on where it stopped.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use super::BuildRequest;
use crate::engine::commands::bisect::TestOutcome;
use crate::engine::destination::state_folder;
use crate::engine::write_atomically;
use crate::toolchain::fingerprint;

/// The outcomes, by the fingerprint of the objects that were tested. An edit to the project changes
/// those, so an old answer is never taken for a new program.
pub(super) struct Answers {
    file: Option<PathBuf>,
    known: BTreeMap<u64, TestOutcome>,
}

impl Answers {
    /// The answers to the same commands in the same folder.
    pub fn load(request: &BuildRequest) -> Answers {
        let name =
            fingerprint((env::current_dir().ok(), &request.build, &request.test, &request.cc));
        let file = state_folder().map(|it| it.join(format!("bisect/{name:016x}.json")));
        let known = file.as_ref().and_then(|it| serde_json::from_slice(&fs::read(it).ok()?).ok());
        Answers { file, known: known.unwrap_or_default() }
    }

    pub fn count(&self) -> usize {
        self.known.len()
    }

    pub fn get(&self, version: u64) -> Option<TestOutcome> {
        self.known.get(&version).cloned()
    }

    pub fn insert(&mut self, version: u64, outcome: TestOutcome) {
        self.known.insert(version, outcome);
        // A state folder that cannot be written is no reason to stop the search.
        if let (Some(file), Ok(text)) = (&self.file, serde_json::to_vec(&self.known)) {
            _ = file.parent().map(fs::create_dir_all);
            _ = write_atomically(file, &text);
        }
    }

    pub fn forget(&self) {
        _ = self.file.as_ref().map(fs::remove_file);
    }
}
