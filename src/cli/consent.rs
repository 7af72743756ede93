//! Asking the user for a yes, as before a lesson starts a compiler.

use std::io::{self, IsTerminal};
use std::sync::Mutex;

use super::{output, progress};

/// The debugger reads a lesson again on request, and cannot ask a second time.
static AGREED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Without a terminal to ask on, the answer is no.
pub fn ask(question: &str) -> bool {
    let Ok(mut agreed) = AGREED.lock() else { return false };
    if agreed.iter().any(|it| it == question) {
        return true;
    }
    let agrees = confirm(question);
    if agrees {
        agreed.push(question.to_owned());
    }
    agrees
}

/// Asks every time. Without a terminal to ask on, the answer is no.
pub fn confirm(question: &str) -> bool {
    let is_debugger_open = crossterm::terminal::is_raw_mode_enabled().unwrap_or(true);
    if is_debugger_open || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return false;
    }
    output::message(&format!("{} [y/N]", question.replace('\n', " ")));
    let answer =
        progress::hidden(|| io::stdin().lines().next()).and_then(Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
