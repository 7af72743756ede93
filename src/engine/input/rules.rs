//! The user's own rules for `instcombine`.

use anyhow::{Result, ensure};

use super::diagnostic::locate;
use crate::passes::RuleSet;

pub fn parse(name: &str, source: &str) -> Result<RuleSet> {
    let mut rule_set = RuleSet::default();
    rule_set.read("user", source).map_err(|error| locate(&error, name, source))?;
    ensure!(rule_set.all().next().is_some(), "{name} has no rules");
    Ok(rule_set)
}
