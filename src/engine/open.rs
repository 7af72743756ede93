//! Opening a walk for the user, with the notes of its lesson if it has one.

use std::sync::Arc;

use anyhow::Result;

use super::input::lesson::{Script, is_lesson};
use super::session::lesson;
use super::{Program, Request, Sample, Walk, Watch};

impl Walk {
    /// Reads the file that `request` names.
    pub fn open(request: &Request, watch: &Watch) -> Result<Walk> {
        open(Arc::new(Program::load(request)?), request, watch)
    }

    /// The walk of a program that has been read.
    pub fn new(program: Arc<Program>, request: &Request) -> Result<Walk> {
        open(program, request, &Watch::default())
    }
}

impl Sample {
    pub fn open(&self) -> Result<Walk> {
        let request = Request { passes: self.passes.map(String::from), ..Request::default() };
        let program = match is_lesson(self.name.as_ref()) {
            true => Script::parse(self.name, self.text.into())?.load(None, &request)?,
            false => Program::parse(self.name, self.text)?,
        };
        Walk::new(Arc::new(program), &request)
    }
}

fn open(program: Arc<Program>, request: &Request, watch: &Watch) -> Result<Walk> {
    let script = program.lesson.clone().filter(|script| script.fits(request));
    let walk = Walk::without_lesson(program, request, watch)?;
    let Some(script) = script else { return Ok(walk) };
    let lesson = lesson::resolve(&script, &walk)?;
    Ok(walk.with_lesson(lesson))
}
