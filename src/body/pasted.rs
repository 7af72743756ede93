//! Functions that were pasted without their module, as from a dump or from Compiler Explorer.

/// Pasted functions, made into a module.
pub struct Completed {
    pub text: String,
    /// What was missing, and what was done about it.
    pub lacks: Vec<String>,
}

impl Completed {
    pub fn note(&self) -> Option<String> {
        let lacks = self.lacks.join("; ");
        if lacks.is_empty() {
            return None;
        }
        Some(format!("this is a function without its module. It lacks {lacks}"))
    }
}
