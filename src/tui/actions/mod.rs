//! What the commands do, by subject. [`App::act`](super::App::act) leads here.

mod files;
mod losing;
mod marking;
mod moving;
mod seeking;
mod tracing;
mod what_if;

pub use losing::Loss;
pub use seeking::Seek;
